"""CPU, memory and disk, read from the kernel's and Postgres's own counters. Nothing samples while a clock runs."""

import re
from contextlib import suppress
from pathlib import Path

import psutil


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid):
    """User and system time of a live process and its descendants, including those that have ended."""
    while True:
        members = family(pid)
        # One that ends meanwhile moves its time to its parent, and so would count twice or not at all.
        with suppress(psutil.NoSuchProcess):
            return sum(sum(process.cpu_times()[:4]) for process in members)


def peak_memory_mb(pid):
    """The most that a live process has ever had resident, plus the same for its children. A MB is a million bytes."""
    statuses = [Path(f"/proc/{process.pid}/status").read_text() for process in family(pid)]
    return (
        sum(int(kibibytes) for status in statuses for kibibytes in re.findall(r"VmHWM:\s+(\d+)", status)) * 1024 / 1e6
    )


def stored_bytes(site):
    """Every table of ours, with its indexes and dead rows."""
    query = """SELECT sum(pg_total_relation_size(oid))::bigint AS bytes FROM pg_class
               WHERE relkind = 'r' AND relnamespace = 'scorestream'::regnamespace"""
    return site.sql(query)[0]["bytes"]
