"""`hgemmsim lab`: the site that it writes, and its server on this computer."""

import http.client
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import PROGRAM, serving

SOURCE = (Path(__file__).parents[2] / "kernels/lessons/copy.cu").read_text()


def request(address, method, path, body=None, **changes):
    """Sends what the lab's page would, with these headers changed or, for None, left out."""
    parts = urlsplit(address)
    headers = {"Origin": f"http://{parts.netloc}", "X-Lab-Key": parts.query.removeprefix("key=")}
    headers |= {name.replace("_", "-"): value for name, value in changes.items()}
    connection = http.client.HTTPConnection(parts.netloc, timeout=100)
    connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
    response = connection.getresponse()
    return response.status, response.read().decode()


def compile_source(address, source=SOURCE, **changes):
    body = json.dumps({"input": "lessons/copy", "cuda": source})
    return request(address, "POST", "/compile", body, **changes)


@pytest.fixture
def slow_compiler(tmp_path):
    """An environment whose nvcc never ends. It notes its process in the file `started`."""
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(f'#!/bin/sh\necho $$ > "{tmp_path}/started"\nexec sleep 100\n')
    nvcc.chmod(0o755)
    return os.environ | {"HGEMMSIM_NVCC": str(nvcc)}


def test_the_whole_site_is_under_ten_megabytes(site):
    assert sum(file.stat().st_size for file in site.rglob("*") if file.is_file()) < 10_000_000


def test_a_site_replaces_an_earlier_one_but_no_other_files(site, tmp_path):
    assert subprocess.run([PROGRAM, "lab", "-o", site], check=False).returncode == 0
    (tmp_path / "index.html").write_text("mine")
    refused = subprocess.run([PROGRAM, "lab", "-o", tmp_path], capture_output=True, check=False)
    assert refused.returncode == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_server_listens_on_loopback_alone_and_keeps_its_port(served):
    port = urlsplit(served).port
    tables = "".join(file.read_text() for file in Path("/proc/net").glob("tcp*"))
    sockets = [row.split() for row in tables.splitlines()]
    listening = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]
    second = subprocess.run(
        [PROGRAM, "lab", "--port", str(port)], capture_output=True, timeout=20, check=False
    )
    assert (second.returncode, b"cannot listen" in second.stderr) == (2, True)


def test_the_server_gives_only_the_site_and_only_under_its_own_name(served):
    assert "hgemmsim lab" in request(served, "GET", "/")[1]
    assert request(served, "GET", "/../hgemmsim-lab-server")[0] == 404
    assert request(served, "GET", "/", Host="other.invalid")[0] == 403


def test_only_its_own_page_may_compile(slow_compiler, tmp_path):
    with serving(environment=slow_compiler) as address:
        for change in (
            {"Origin": "http://other.invalid"},
            {"Origin": None},
            {"X_Lab_Key": "0"},
            {"X_Lab_Key": None},
            {"Host": "other.invalid", "Origin": "http://other.invalid"},
        ):
            assert compile_source(address, **change)[0] == 403
        assert compile_source(address, Content_Encoding="gzip")[0] == 411
        assert request(address, "POST", "/compile", '{}, "ask": "run"')[0] == 400
        assert compile_source(address, " " * (3 << 20))[0] == 413
    assert not (tmp_path / "started").exists()


def test_a_slow_compiler_is_stopped(slow_compiler, tmp_path):
    with serving("--compile-seconds", "1", environment=slow_compiler) as address:
        status, text = compile_source(address)
        assert (status, "stopped after 1 s" in text) == (503, True)
        assert not Path("/proc", (tmp_path / "started").read_text().strip()).exists()


def test_without_a_compiler_it_only_serves_and_ends_with_its_command():
    with serving(environment=os.environ | {"HGEMMSIM_NVCC": "none"}) as address:
        assert "key" not in address
        assert compile_source(address)[0] == 403
    for _ in range(500):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", urlsplit(address).port)) != 0:
                return
        time.sleep(0.02)
    pytest.fail("the server outlived its command")
