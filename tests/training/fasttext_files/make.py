"""Write this folder's files with the real fastText and gensim, from made-up text.

Neither installs on this project's Python. Run it here with Python 3.11, `fasttext-wheel` 0.9.2 and `gensim` 4.4.
Each `.vec` file holds the vectors that the library itself gives for the `.bin` file of the same name.
"""

from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile

import fasttext
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model

WORDS = ("zorp", "blarg", "idiot", "plim", "fleem", "friend", "café", "नमस्ते", "😀", "no\u00a0break")
LINES = [" ".join(parts) for parts in product(("you are a", "what a"), WORDS, ("today", "!"))] * 20 + ["Zorp"] * 900


def save_fasttext(name, **options):
    with NamedTemporaryFile("w", encoding="utf-8") as text:
        print(*LINES, sep="\n", file=text, flush=True)
        # fastText gives random starting values to a tenth of its table for each thread.
        model = fasttext.train_unsupervised(text.name, dim=12, thread=11, t=1, verbose=0, **options)
    model.save_model(f"{name}.bin")
    rows = [" ".join([word, *(f"{value:.7g}" for value in model[word]), "\n"]) for word in model.words]
    Path(f"{name}.vec").write_text(f"{len(rows)} 12\n{''.join(rows)}", "utf-8")


save_fasttext("fasttext", bucket=50, minn=1, maxn=4)
save_fasttext("no_ngrams", bucket=0, minn=0, maxn=0)

model = FastText([line.split(" ") for line in LINES], vector_size=12, bucket=50, sample=0, workers=1)
save_facebook_model(model, "gensim.bin")
model.wv.save_word2vec_format("gensim.vec")

with NamedTemporaryFile("w") as text:
    print("__label__rude zorp\n__label__kind plim", file=text, flush=True)
    fasttext.train_supervised(text.name, dim=10, thread=11, verbose=0).save_model("classifier.bin")
