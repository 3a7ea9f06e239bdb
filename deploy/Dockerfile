# Build from the repository's root: docker build -f deploy/Dockerfile -t scorestream:0.3.0 .

# The full image has a compiler, for platforms on which a dependency has no wheel.
FROM python:3.11-bookworm AS build
RUN python -m venv /opt/scorestream
WORKDIR /source
COPY pyproject.toml README.md ./
COPY client client
COPY streams/scorestream streams/scorestream
RUN /opt/scorestream/bin/pip install --no-cache-dir ".[parquet]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp scorestream
COPY --from=build /opt/scorestream /opt/scorestream
ENV PATH=/opt/scorestream/bin:$PATH PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000 9100
ENTRYPOINT ["scorestream"]
CMD ["worker", "--host", "0.0.0.0", "--port", "9100"]
