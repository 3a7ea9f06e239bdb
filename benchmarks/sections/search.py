"""How long a search of input, output and errors takes among a day's 100,000 traces."""

import psycopg

from benchmarks.bench import say
from benchmarks.draining import median_figure
from benchmarks.filling import TENANT, fill
from benchmarks.sections.questions import seconds
from tests.support.serving import client_of

TRACES = 100_000
SEARCHES = {
    "a word that no trace has": ("absent", 2),
    "two words that few traces have": ("ORDER+77?", 2),
    "a word that every trace has": ("order", 2),
    "a Cyrillic word that no trace has": ("возврат", 2),
    "a word that is only in every system prompt": ("courteous", 2),
}
"""Each search's words, and the most seconds that it may take."""

# Each body gets about 3 kB: a question, an answer, and the conversation with its system prompt. Hashes stand in for
# prose, so that the text does not compress to nothing.
_WITH_TEXT = """
UPDATE scorestream.standing_outcomes SET body = (
    SELECT (body::jsonb || jsonb_build_object('input', asked, 'output', answer, 'data', jsonb_build_object(
        'messages', jsonb_build_array(jsonb_build_object('role', 'system', 'content', 'Be courteous. ' || prompt),
                                      jsonb_build_object('role', 'user', 'content', asked),
                                      jsonb_build_object('role', 'assistant', 'content', answer)))))::json
    FROM (SELECT body ->> 'input' AS asked, string_agg(word, ' It is on its way: ') FILTER (WHERE n <= 20) AS answer,
                 string_agg(word, ' Look each one up: ') AS prompt
          FROM (SELECT n, left(md5(trace_urn || n), 8) AS word FROM generate_series(1, 60) n) words) texts)"""


def measure(bench):
    traces = bench.scaled(TRACES, least=100)
    with bench.site() as site:
        say(f"filling Postgres with {traces:,} traces")
        fill(site.database_url, traces)
        with psycopg.connect(site.database_url, autocommit=True) as connection:
            connection.execute(_WITH_TEXT)
            connection.execute("VACUUM FULL ANALYZE scorestream.standing_outcomes")
        with client_of(site.start("serve", "--port", 0)) as client:
            assert client.get(f"/v1/tenants/{TENANT}/traces?search=ORDER+77?").json()["items"]
            for name, (words, target) in SEARCHES.items():
                taken = [seconds(client, f"/traces?search={words}&since=11d") for _ in range(bench.runs)]
                yield median_figure(name, taken, "s", at_most=target)
