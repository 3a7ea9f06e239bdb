"""Sends feedback through Langfuse's and LangSmith's SDKs: `python sdk_feedback.py ADDRESS KEY`."""

import logging
import sys
import uuid

from langfuse import Langfuse
from langsmith import Client

logging.basicConfig(level=logging.WARNING)
address, key = sys.argv[1:]
TRACE, STEP = "1" * 32, "2" * 16

langfuse = Langfuse(public_key="any", secret_key=key, base_url=address)
assert langfuse.auth_check()
langfuse.create_score(trace_id=TRACE, name="stars", value=2, score_id="resent")
langfuse.create_score(trace_id=TRACE, name="stars", value=4, score_id="resent", comment="Better.")
langfuse.create_score(trace_id=TRACE, name="stars", value=1, score_id="deleted")
langfuse.create_score(session_id="chat", name="thumb", value=1, data_type="BOOLEAN")
langfuse.create_score(trace_id=TRACE, observation_id=STEP, name="tone", value="rude", data_type="CATEGORICAL")
langfuse.create_score(trace_id=TRACE, name="note", value="Too long.", data_type="TEXT")
langfuse.flush()
langfuse.api.scores.delete("deleted")
langfuse.shutdown()

langsmith = Client(api_url=f"{address}/langsmith", api_key=key)
run, child = uuid.UUID("3" * 32), uuid.UUID("4" * 32)
updated = langsmith.create_feedback(run, "stars", score=1, comment="First.")
langsmith.update_feedback(updated.id, score=5)
langsmith.update_feedback(updated.id, comment="On second thoughts.")
langsmith.delete_feedback(langsmith.create_feedback(run, "stars", score=2).id)
langsmith.create_feedback(child, "tone", trace_id=run, value="kind")
langsmith.create_feedback(run, "note", comment="Fine.", correction={"output": "Oslo"})
langsmith.flush()
