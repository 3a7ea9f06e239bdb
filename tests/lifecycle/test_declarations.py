"""Every table and every column that can hold text has a declared lifecycle."""

import pytest

from scorestream.upkeep.lifecycle.declared import OWNED, TABLES

KEYS = {"tenant_id", "trace_urn"}
NO_TEXT = ("bool", "int2", "int4", "int8", "float8", "numeric", "timestamptz", "interval")


@pytest.fixture(scope="module")
def site(make_module_site):
    return make_module_site()


@pytest.fixture(scope="module")
def stored(site):
    """The type of each column of each table. That of an array is its items'."""
    tables = {}
    for row in site.sql(
        """SELECT table_name, column_name, ltrim(udt_name, '_') AS type
           FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
           WHERE table_schema = 'scorestream' AND table_type = 'BASE TABLE'"""
    ):
        tables.setdefault(row["table_name"], {})[row["column_name"]] = row["type"]
    return tables


def test_every_table_is_declared_once(stored):
    assert sorted(table.name for tables in OWNED.values() for table in tables) == sorted(stored)


def test_every_column_that_can_hold_text_is_declared_as_users_text_or_as_plain(stored):
    declared = {table.name: {*table.text, *table.plain.split()} for table in TABLES}
    assert declared == {
        table: {name for name, kind in columns.items() if kind not in NO_TEXT} - KEYS
        for table, columns in stored.items()
    }


def test_a_column_that_names_a_tenant_a_trace_or_an_actor_is_a_declared_key(stored):
    def having(column):
        return [table for table in TABLES if column in stored[table.name]]

    assert [table.name for table in having("tenant_id") if not table.tenant] == ["alerts"]
    assert [table.name for table in TABLES if table.tenant and "tenant_id" not in stored[table.name]] == []
    assert [table.name for table in having("trace_urn") if not table.trace] == ["pending_rewards"]
    assert [table.name for table in having("actor_urn") if not (table.actor or table.trace_of_actor)] == []


def test_every_table_is_pruned_with_its_traces_or_says_what_bounds_it():
    assert [table.name for table in TABLES if bool(table.trace) == bool(table.bounded_by)] == []


def test_a_table_follows_only_an_expiry_that_exists():
    expiries = {expiry.name for table in TABLES for expiry in (table.strays, table.expired_text) if expiry}
    assert {name for table in TABLES for name in table.follows} <= expiries


def test_postgres_takes_no_samples_of_users_text(site, stored):
    """It cannot compare two values of the type `json`, and so samples none."""
    unsampled = site.sql("SELECT attrelid::regclass::text, attname::text FROM pg_attribute WHERE attstattarget = 0")
    declared = {(table.name, name) for table in TABLES for name in table.text if stored[table.name][name] != "json"}
    assert declared - {tuple(row.values()) for row in unsampled} == set()
