"""Time the main tools as Galaxy jobs and as plain commands, and print a Markdown table.

Starts `.ci/galaxy --serve` on the environment that runs this script. Both sides get one thread and start with
an empty cache. A later time is the fastest of three. Takes about four minutes.

example:
  python benchmarks/galaxy.py test-data/Helicobacter_pylori_G27.fna.gz
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import requests
from commands import measure_nanotext

SERVER = Path(__file__).parents[1] / ".ci" / "galaxy"
ADMIN_KEY = "local-test-key"
LATER_JOBS = 3


class Step(NamedTuple):
    verb: str
    parameter: str  # the tool's input
    input_name: str
    output_name: str  # the tool's output


STEPS = (
    Step("annotate", "batch|genome", "genome", "domains"),
    Step("embed", "inputs", "domains", "vectors"),
    Step("taxonomy", "inputs", "vectors", "taxonomy"),
    Step("traits", "inputs", "vectors", "traits"),
    Step("run", "inputs", "genome", "report"),
)


class Galaxy:
    def __init__(self, url: str) -> None:
        self.url, self.key = url, ADMIN_KEY
        requests.get(url).raise_for_status()  # the first visit makes the user
        self.key = self.send_request("POST", f"users/{self.send_request('GET', 'users')[0]['id']}/api_key")
        self.history = self.send_request("POST", "histories", json={"name": "benchmark"})["id"]

    def send_request(self, method: str, path: str, **content: Any) -> Any:
        response = requests.request(
            method, f"{self.url}/api/{path}", headers={"x-api-key": self.key}, **content
        )
        response.raise_for_status()
        return response.json()

    def wait_for_job(self, submitted: Any) -> str:
        """Wait for a job, and return its id."""
        job = submitted["jobs"][0]["id"]
        while (state := self.send_request("GET", f"jobs/{job}")["state"]) in ("new", "queued", "running"):
            time.sleep(0.25)
        if state != "ok":
            sys.exit(f"a job ended as {state}: {self.send_request('GET', f'jobs/{job}?full=true')['stderr']}")
        return job

    def upload_file(self, file: Path) -> str:
        target = {"destination": {"type": "hdas"}, "elements": [{"src": "files", "ext": "auto"}]}
        form = {"history_id": self.history, "targets": json.dumps([target])}
        with file.open("rb") as content:
            submitted = self.send_request(
                "POST", "tools/fetch", data=form, files={"files_0|file_data": content}
            )
        self.wait_for_job(submitted)
        return submitted["outputs"][0]["id"]

    def run_step(self, step: Step, datasets: dict[str, str]) -> tuple[float, float]:
        """Add the output to `datasets`. Return the seconds of the whole job, and of its command."""
        inputs = {step.parameter: {"src": "hda", "id": datasets[step.input_name]}}
        request = {"tool_id": f"nanotext_{step.verb}", "history_id": self.history, "inputs": inputs}
        start = time.perf_counter()
        submitted = self.send_request("POST", "tools", json=request)
        job = self.wait_for_job(submitted)
        job_seconds = time.perf_counter() - start
        outputs = {output["output_name"]: output["id"] for output in submitted["outputs"]}
        datasets[step.output_name] = outputs[step.output_name]
        metrics = {
            metric["name"]: metric["raw_value"] for metric in self.send_request("GET", f"jobs/{job}/metrics")
        }
        return job_seconds, float(metrics["runtime_seconds"])


@contextmanager
def start_galaxy(cache: Path) -> Iterator[Galaxy]:
    environment = os.environ | {"NANOTEXT_ENV": sys.prefix, "XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen(
        ["bash", SERVER, "--serve"], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            urls = (match[1] for line in server.stdout if (match := re.search(r"Galaxy is at (\S+),", line)))
            yield Galaxy(next(urls, None) or sys.exit("Galaxy did not start"))
        finally:
            server.terminate()


def main(genome: Path, directory: Path) -> None:
    # As in an installed package, bytecode is kept beside its source.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        os.environ.pop(name, None)
    with start_galaxy(directory / "galaxy-cache") as galaxy:
        os.environ["XDG_CACHE_HOME"] = str(directory / "command-cache")
        files, datasets = {"genome": genome}, {"genome": galaxy.upload_file(genome)}
        print("| Tool | First command | First job | Later commands | Later jobs | Of which the command |")
        print("|---|---|---|---|---|---|")
        for step in STEPS:
            commands, jobs = [], []
            for repeat in range(1 + LATER_JOBS):
                # A new path each time, or `run` would resume.
                output = files[step.output_name] = directory / f"{step.output_name}-{repeat}"
                commands.append(
                    measure_nanotext(step.verb, files[step.input_name], "-t", 1, "-o", output).wall
                )
                jobs.append(galaxy.run_step(step, datasets))
            job_seconds, runtimes = zip(*jobs, strict=True)
            times = (commands[0], job_seconds[0], min(commands[1:]), min(job_seconds[1:]))
            cells = [
                f"`{step.verb}`",
                *(f"{seconds:.1f} s" for seconds in times),
                f"{min(runtimes[1:]):.0f} s",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("genome", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().genome, Path(scratch))
