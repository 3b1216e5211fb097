import math

import pytest

from raster.jit import threads

V1 = {"cpu/cpu.cfs_quota_us": "250000\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/pod/box:1\n", {"pod/cpu.max": "200000 100000\n", "pod/box:1/cpu.max": "400000 100000\n"}, 2),
        ("0::/mine\n", {"other/cpu.max": "100000 100000\n"}, math.inf),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/0f3a\n0::/\n", V1, 2.5),
        ("4:cpu:/\n", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, math.inf),
        (None, {}, math.inf),
    ],
)
def test_the_cpu_quota(tmp_path, groups, files, cores):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (tree | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads.cpu_quota(str(tmp_path)) == cores


@pytest.mark.parametrize(("quota", "cores"), [(0.1, 1), (2.5, 3), (math.inf, 64)])
def test_threads_keep_within_the_quota(monkeypatch, quota, cores):
    monkeypatch.setattr(threads.os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: quota)
    assert threads.core_count() == cores
