"""A stopped run's threads may finish a block after the folder has been given up."""

from calib.storage.folder import TRIALS, claim


def test_a_block_that_comes_after_the_run_is_dropped(tmp_path):
    with claim(tmp_path, {}, 0) as folder:
        folder.add_block("0" * 12, 0, 1, b"in time")
    folder.add_block("0" * 12, 1, 2, b"late")
    assert [file.read_bytes() for file in (tmp_path / TRIALS).iterdir()] == [b"in time"]
