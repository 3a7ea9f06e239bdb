"""Virtual environments for other people's programs, so that their pins never meet ours. They are kept in .cache/."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache" / "environments"

REQUIREMENTS = {
    "faust": ["faust-streaming==0.15.3", "aiokafka[lz4]==0.14.0", "mode-streaming==0.7.1", "packaging", "uvloop"],
    "gguf": ["gguf", "huggingface-hub", "safetensors"],
    "mlflow": ["mlflow==3.18.*", "psycopg2-binary"],
    "phoenix": ["arize-phoenix[pg]==20.26.*", "opentelemetry-sdk<1.45"],
    "quix": ["quixstreams[postgresql]==3.28.*", "rapidfuzz"],
    "trulens": [
        "trulens-core==2.16.*",
        "trulens-feedback==2.16.*",
        "trulens-providers-openai==2.16.*",
        "psycopg[binary]",
    ],
    "smolagents": [
        "openinference-instrumentation-smolagents==0.1.*",
        "opentelemetry-exporter-otlp-proto-http==1.45.*",
        "smolagents==1.*",
    ],
    "tracers": [
        "langfuse==5.3.*",
        "langsmith[otel]==0.18.*",
        "openai==3.76.*",
        "openai-agents==0.28.*",
        "openinference-instrumentation-openai-agents==2.6.*",
        "opentelemetry-exporter-otlp-proto-http==1.45.*",
        "pydantic-ai-slim[openai]==2.82.*",
        "traceloop-sdk==0.62.*",
        "trulens-core==2.16.*",
        "trulens-feedback==2.16.*",
    ],
}
# For a worker whose judges are TruLens's.
REQUIREMENTS["trulens-and-us"] = [*REQUIREMENTS["trulens"], "--editable", str(ROOT)]

_FOR_THE_THIN_CLIENT = tomllib.loads((ROOT / "client" / "pyproject.toml").read_text())["project"]["dependencies"]
# These trainers' pins disagree, and some need a GPU to install. So they come bare, beside what their callers import.
WITHOUT_DEPENDENCIES = {"torch-trainers": ["ms-swift==4.6.*", "openrlhf==0.11.*", "trl==1.21.*", "verl==0.9.*"]}
REQUIREMENTS["torch-trainers"] = [
    *("accelerate", "addict", "aiohttp", "binpacking", "cachetools", "codetiming", "dacite", "datasets<4.8.5"),
    *("fastapi", "hydra-core", "json-repair", "modelscope", "peft<0.21", "pillow", "pylatexenc", "ray", "requests"),
    *("tensordict==0.10.*", "torch", "transformers>=5.5.3,<5.11", "uvicorn", *_FOR_THE_THIN_CLIENT),
]
REQUIREMENTS["verifiers"] = ["verifiers==0.4.*", *_FOR_THE_THIN_CLIENT]
REQUIREMENTS["art"] = ["openpipe-art==0.5.*", *_FOR_THE_THIN_CLIENT]
# The environments that need another Python than the tests' own. uv looks for it on the PATH, or downloads it.
PYTHONS = {"art": "3.12"}
# Compiling must not count in these peers' time or peak memory. The others compile only what they import.
PRECOMPILED = {"faust", "mlflow", "phoenix", "quix"}

_FOR_THE_AI_SDK = [
    "@opentelemetry/api@1",
    "@opentelemetry/exporter-trace-otlp-proto@0.223",
    "@opentelemetry/sdk-trace-node@2",
    "zod@4",
]
NPM_PACKAGES = {
    "langsmith_js": [
        "langsmith@0.14",
        "@opentelemetry/api@1",
        "@opentelemetry/context-async-hooks@2",
        "@opentelemetry/exporter-trace-otlp-proto@0.223",
        "@opentelemetry/sdk-trace-base@2",
    ],
    "vercel_ai": ["ai@7.1", "@ai-sdk/openai@4", "@ai-sdk/otel@1", *_FOR_THE_AI_SDK],
    "vercel_ai_6": ["ai@6.0", "@ai-sdk/openai@3", *_FOR_THE_AI_SDK],
}


def python_of(name):
    """The interpreter of a named environment. The first call installs it, which may take minutes."""
    requirements, bare = REQUIREMENTS[name], WITHOUT_DEPENDENCIES.get(name, [])
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    wanted = repr((sys.version, requirements + bare, ours if str(ROOT) in requirements else []))
    folder = CACHE / name
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (python.exists() and installed.exists() and installed.read_text() == wanted):
            print(f"Installing {name} into {folder}...", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            _uv("venv", "--python", PYTHONS.get(name, sys.executable), folder)
            options = ["--compile-bytecode"] if name in PRECOMPILED else []
            _uv("pip", "install", *options, "--python", python, *requirements)
            if bare:
                _uv("pip", "install", "--no-deps", "--python", python, *bare)
            installed.write_text(wanted)
    return python


def node_modules_of(name):
    """The folder of a named set of npm packages. The first call installs them."""
    folder, wanted = CACHE / name, repr(NPM_PACKAGES[name])
    installed = folder / "installed.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (installed.exists() and installed.read_text() == wanted):
            options = ["--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel", "error"]
            subprocess.run(["npm", "install", *options, *NPM_PACKAGES[name]], check=True)
            installed.write_text(wanted)
    return folder / "node_modules"


def _uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)
