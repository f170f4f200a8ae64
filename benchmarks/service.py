"""The rate and latency of `picrf serve`, with clients on loopback that each wait for an answer.

    python benchmarks/service.py [--clients 16] [--seconds 10] [--batch 100]

It serves the demo's model and sends the demo's notes, and checks every answer. The clients are
threads of this process, so they share the machine's cores with the service.
"""

import argparse
import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import picrf
from picrf._demo import training_notes


def ask(connection, path, body):
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    if response.status != 200:
        sys.exit(f"The service answered {response.status}.")
    return response.read()


def measure(port, path, requests, clients, seconds):
    """Requests a second, and each one's time."""
    alone = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    bodies = [json.dumps(request).encode() for request in requests]
    cases = [(body, ask(alone, path, body)) for body in bodies]
    started = time.perf_counter()

    def client(number):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        times = []
        for body, right in islice(cycle(cases), number, None):
            if (sent := time.perf_counter()) > started + seconds:
                break
            if ask(connection, path, body) != right:
                sys.exit("An answer under load differs from the same request's answer alone.")
            times.append(time.perf_counter() - sent)
        return times

    with ThreadPoolExecutor(clients) as pool:
        times = [each for times in pool.map(client, range(clients)) for each in times]
    return len(times) / (time.perf_counter() - started), times


def report(port, texts, options):
    batch = list(islice(cycle(texts), options.batch))
    length = statistics.mean(map(len, texts))
    print(
        f"{options.clients} clients, {options.seconds:g} s a row, {length:.0f} characters a note\n"
    )
    print("| Route | Notes a request | Requests/s | Notes/s | Median ms | 99th percentile ms |")
    print("|---|--:|--:|--:|--:|--:|")
    for path, notes, requests in (
        ("/tag", 1, [{"text": text} for text in texts]),
        ("/tag-many", len(batch), [{"texts": batch}, {"texts": batch[::-1]}]),
    ):
        rate, times = measure(port, path, requests, options.clients, options.seconds)
        percentiles = statistics.quantiles(times, n=100, method="inclusive")
        print(
            f"| `{path}` | {notes} | {rate:,.0f} | {rate * notes:,.0f} "
            f"| {percentiles[49] * 1000:.1f} | {percentiles[98] * 1000:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--batch", type=int, default=100)
    options = parser.parse_args()
    notes = training_notes()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "demo.picrf")
        picrf.train(notes).save(model)
        command = [sys.executable, "-m", "picrf", "serve", model, "--port", "0"]
        environment = {**os.environ, "PICRF_TOKEN": ""}
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as service:
            try:
                for line in service.stderr:
                    if port := re.search(rb"http://127\.0\.0\.1:(\d+)", line):
                        report(int(port[1]), [note.text for note in notes], options)
                        return
                    sys.stderr.buffer.write(line)
                sys.exit("The service did not start.")
            finally:
                service.terminate()


if __name__ == "__main__":
    main()
