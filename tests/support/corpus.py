"""Small corpora from a toy grammar, with known tags and labels."""

import csv
import random

import numpy as np
from PIL import Image

NOUNS = {
    "animals": ["otter", "heron", "badger", "goat", "beetle", "salmon", "wren", "fox"],
    "tools": ["hammer", "chisel", "ladder", "spade", "lathe", "drill", "rake", "saw"],
}
WORDS = {
    "DET": ["the", "a", "every", "this"],
    "ADJ": ["small", "old", "muddy", "quiet", "bright", "heavy"],
    "VERB": ["finds", "follows", "hides", "watches", "passes", "lifts"],
    "ADP": ["near", "under", "behind", "beside"],
}
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def tagged(count, seed=0):
    """Sentences as (topic, [(word, upos, deprel)]); no two are the same."""
    draw, found = random.Random(seed), {}

    def phrase(topic, role):
        adjectives = [(w, "ADJ", "amod") for w in draw.sample(WORDS["ADJ"], draw.randrange(3))]
        noun = (draw.choice(NOUNS[topic]), "NOUN", role)
        return [(draw.choice(WORDS["DET"]), "DET", "det"), *adjectives, noun]

    while len(found) < count:
        topic = draw.choice(list(NOUNS))
        words = [*phrase(topic, "nsubj"), (draw.choice(WORDS["VERB"]), "VERB", "root")]
        words += phrase(topic, "obj")
        if draw.random() < 0.6:
            words += [(draw.choice(WORDS["ADP"]), "ADP", "case"), *phrase(topic, "obl")]
        found[(*words, (".", "PUNCT", "punct"))] = topic
    return [(topic, list(words)) for words, topic in found.items()]


def sentences(count, seed=0):
    return [" ".join(word for word, _, _ in words) for _, words in tagged(count, seed)]


def write_csv(path, count=240, seed=0):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label", "opener"])
        for (topic, words), text in zip(tagged(count, seed), sentences(count, seed), strict=True):
            writer.writerow([text, topic, words[0][0]])
    return path


def write_conllu(path, count=300, seed=0):
    lines = []
    for _, words in tagged(count, seed):
        for index, (word, upos, deprel) in enumerate(words, 1):
            lines.append(f"{index}\t{word}\t_\t{upos}\t{upos.lower()}\t_\t0\t{deprel}\t_\t_")
        lines.append("")
    path.write_text("\n".join(lines) + "\n")
    return path


def proteins(count, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(AMINO_ACIDS, k=draw.randrange(12, 40))) for _ in range(count)]


def write_fasta(path, count=60):
    records = enumerate(proteins(count))
    path.write_text("".join(f">d{n} a.1.{n % 3}.{n % 2} domain\n{s}\n" for n, s in records))
    return path


def write_images(folder, per_class=12):
    noise = np.random.default_rng(0)
    for name, tint in (("red", (150, 0, 0)), ("blue", (0, 0, 150))):
        (folder / name).mkdir(parents=True)
        for number in range(per_class):
            pixels = noise.integers(0, 100, (24, 30, 3)) + tint
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number:02}.png")
    return folder
