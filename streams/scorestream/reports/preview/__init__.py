"""`evaluations try`: a Feedback on stored traces, beside their stored results and people's labels."""
