"""Looking into the item browser without one."""

import base64
import gzip
import json
import re


def unpacked(page):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'<script id="data"[^>]*>([^<]*)<', page)[1])))


def item_scores(data, benchmark, metric, condition):
    """Those that the browser shows at an effect's address, for one side."""
    texts, marks, rows = data["texts"], data["marks"], data["rows"]
    place, way = next((n, each["way"]) for n, each in enumerate(data["metrics"]) if each["name"] == metric)
    replied = set(zip(rows["by"], rows["item"], rows["way"], strict=True))
    return [
        score
        for by, item, measured, score in zip(*(marks[key] for key in ("by", "item", "metric", "score")), strict=True)
        if (measured, data["repliers"][by]["condition"]) == (place, condition)
        and texts[data["items"]["benchmark"][item]] == benchmark
        and (by, item, way) in replied
    ]
