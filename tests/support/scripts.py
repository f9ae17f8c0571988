"""Small corpora in several scripts, and in code. Each has 48 different sentences."""

import unicodedata
from itertools import product


def _filled(frame, *slots):
    return [frame.format(*chosen) for chosen in product(*map(str.split, slots))]


CHINESE = _filled("{}{}在{}。", "学生 爸爸 姐姐 警察", "昨天 现在 上午", "学校 上海 车站 银行")
THAI = _filled("{}ชอบ{}{}", "พ่อ น้อง หมอ เรา", "ตลาด ดนตรี กาแฟ แมว", "มาก จริง เสมอ")
HINDI = _filled("{} {} {} पर है।", "पिता भाई किसान राम", "अब यहाँ शायद", "छत सड़क खेत नदी")
PERSIAN = _filled(
    "{} {} {} می\u200cخواند.", "پدر سارا برادر او", "اکنون هنوز گاهی", "کتاب نامه شعر درس"
)
EMOJI = _filled("{} {} {}", "tea rain jazz golf", "today again forever", "👍🏽 🇯🇵 👩\u200d🔬 ❤️")
FRENCH = [
    unicodedata.normalize("NFD" if number % 2 else "NFC", text)
    for number, text in enumerate(
        _filled(
            "{} {} le café {}.", "Marc Léa Jules Rose", "boit sert aime", "noir chaud froid ici"
        )
    )
]
CODE = _filled(
    "def {0}_{1}(row):\n    if row.Has({2}):\n        return row.{1}\n    return 0",
    "get put cut add",
    "key age tag",
    "5 6 7 8",
)


def fused(who, does, where):
    """A German sentence in CoNLL-U, in which "zum" is zu and dem."""
    rows = [
        (1, who, "PROPN", "_"),
        (2, does, "VERB", "_"),
        ("3-4", "zum", "_", "_"),
        (3, "zu", "ADP", "_"),
        (4, "dem", "DET", "_"),
        (5, where, "NOUN", "SpaceAfter=No"),
        (6, ".", "PUNCT", "_"),
    ]
    return "".join(f"{n}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n" for n, form, tag, misc in rows)


def write_fused(path):
    slots = "Ute Max Eva Tom", "geht läuft will", "Fest See Arzt Markt"
    path.write_text("\n".join(fused(*each) for each in product(*map(str.split, slots))), "utf-8")
    return path
