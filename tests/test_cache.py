"""The cache of builds, and builds that are stopped."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tenon
from support.small_models import W1, mlp, mlp_proto
from tenon.runtime import cache
from tenon.runtime.plan import Plan

BATCH = {"batch": (1, 2, 4)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TENON_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(folder):
    return {path: path.stat().st_ino for path in folder.glob("*.tenon-cache")}


@pytest.mark.builder
def test_only_a_build_that_differs_makes_an_entry(folder):
    first = tenon.build(mlp(), BATCH)
    before = entries(folder)
    again = tenon.build(mlp(), BATCH)
    assert (again.engines, again.num_layers) == (first.engines, first.num_layers)
    assert entries(folder) == before
    changed = W1.copy()
    changed[-1, -1] += 1e-6
    tenon.build(mlp(w1=changed), BATCH)
    tenon.build(mlp(), {"batch": (1, 2, 5)})
    tenon.build(mlp(), BATCH, precision="tf32")
    assert len(entries(folder)) == len(before) + 3


@pytest.mark.builder
def test_a_damaged_entry_is_built_again(folder):
    layers = tenon.build(mlp(), BATCH).num_layers
    for damage in (lambda whole: b"", lambda whole: whole[:-1], lambda whole: whole[::-1]):
        for path in entries(folder):
            path.write_bytes(damage(path.read_bytes()))
        before = entries(folder)
        assert tenon.build(mlp(), BATCH).num_layers == layers
        assert entries(folder) != before


def test_the_least_recently_used_entries_go_first(folder, monkeypatch):
    monkeypatch.setenv("TENON_CACHE_MB", "1")
    payload = bytes(300_000)
    for age, key in enumerate("abc"):
        cache.store(key, payload)
        os.utime(folder / f"{key}.tenon-cache", (age, age))
    (folder / "notes.txt").write_bytes(bytes(2_000_000))
    cache.load("a")
    cache.store("d", payload)
    cache.store("too large", bytes(2_000_000))
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c", "d", "notes"]


def test_a_cache_that_is_off_or_unwritable_stores_nothing(folder, monkeypatch):
    folder.write_text("a file in the folder's place")
    cache.store("a", b"engine")
    assert cache.load("a") is None
    folder.unlink()
    monkeypatch.setenv("TENON_CACHE_MB", "0")
    cache.store("a", b"engine")
    assert not folder.exists()


def test_a_reader_never_sees_a_mixture_of_writers():
    payloads = [bytes([number]) * 100_000 for number in range(4)]

    def store_and_load(payload):
        cache.store("shared", payload)
        return cache.load("shared")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(store_and_load, payloads * 5)) <= set(payloads)


def build_in_a_process(tmp_path, prelude):
    (tmp_path / "mlp.onnx").write_bytes(mlp_proto().SerializeToString())
    code = f"import os, signal, sys\n{prelude}\nfrom tenon.tools.main import main\nsys.exit(main())"
    command = [sys.executable, "-c", code, "build", "mlp.onnx", "--dim", "batch=1:9"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)


@pytest.mark.builder
@pytest.mark.parametrize("target", [".tenon-cache", "mlp.plan"])
def test_a_killed_build_leaves_the_old_plan_and_a_usable_cache(tmp_path, target):
    tenon.build(mlp(), BATCH).save(path := tmp_path / "mlp.plan")
    kill_before_the_rename = (
        "sys.addaudithook(lambda event, args: event == 'os.rename' and "
        f"str(args[1]).endswith({target!r}) and os.kill(os.getpid(), signal.SIGKILL))"
    )
    assert build_in_a_process(tmp_path, kill_before_the_rename).returncode == -signal.SIGKILL
    assert Plan.read(path).program.ranges == BATCH
    assert len(tenon.build(mlp(), {"batch": (1, 9)}).engines) == 1


@pytest.mark.builder
def test_ctrl_c_stops_a_build_with_one_line(tmp_path):
    interrupt_at_the_builder = (
        "import threading\n"
        "threading.setprofile(lambda frame, event, _: event == 'call' and "
        "frame.f_code.co_name == 'create_config' and os.kill(os.getpid(), signal.SIGINT))"
    )
    result = build_in_a_process(tmp_path, interrupt_at_the_builder)
    assert (result.returncode, result.stderr) == (130, "interrupted\n")
    assert not (tmp_path / "mlp.plan").exists()
