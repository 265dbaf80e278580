import csv
import json

from tests.command import depthwatch, refusal


def test_a_log_becomes_a_table_and_a_page(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    name = "=1+<script>é"

    def event(number, minute, kind, **fields):
        return json.dumps({"id": str(number), "time": f"2027-01-04T08:{minute:02d}:00+00:00", "type": kind, **fields})

    def summary(number, minute, covered):
        span = {"start": f"2027-01-04T08:{minute:02d}:00+00:00", "end": f"2027-01-04T08:{minute + 15}:00+00:00"}
        return event(number, minute + 15, "summary", **span, lines={name: {"covered": covered}}, zones={})

    crossing = event(1, 3, "crossing", line=name, direction="in", person="child")
    (tmp_path / "log.1").write_text(f"{crossing}\n{summary(2, 0, 900)}\n")
    fall = event(5, 40, "fall", alarm="a-1", state="confirmed", x=1, y=2)
    (tmp_path / "log").write_bytes(f'\ufeff{crossing}\r\n{{"id": "3\r\n\r\n{summary(4, 15, 0)}\r\n{fall}'.encode())
    depthwatch("report", tmp_path / "log", "-o", tmp_path / "r.html")
    rows = list(csv.DictReader((tmp_path / "r.csv").open(encoding="utf-8-sig")))
    found = [
        (row["start"][11:16], row["name"], row["in"], row["out"], row["children_in"], row["covered_s"]) for row in rows
    ]
    assert found == [("08:00", f"'{name}", "1", "0", "1", "900"), ("08:15", f"'{name}", "", "", "", "0")]
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page and "a-1" in page and "<img" in page
    assert "does not divide 60 s" in refusal("report", tmp_path / "log", "--by", "minute", "-o", tmp_path / "r.html")
    assert "no events" in refusal("report", tmp_path / "r.html", "-o", tmp_path / "other.html")
