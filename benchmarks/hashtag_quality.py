"""Whether streamed vectors land where the bundle's lie, and what vectors add on dev. Through real Kafka and Redis."""

import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

import click
import numpy as np
from redis import Redis

from benchmarks.commands import publish
from benchmarks.learner import running_learner, tagged_tweets
from postwarden.models.classifier import Classifier
from postwarden.models.tasks import TASKS
from postwarden.training.fit_stacker import cross_entropies
from postwarden.training.labelled import Labelled, concatenate
from postwarden.training.recipe_files import load_recipe
from postwarden.training.sources import read_source
from postwarden.training.synthetic.noise import invented_name
from postwarden.worker.hashtags.similar import TagSearch
from postwarden.worker.hashtags.store import VectorStore
from postwarden.worker.local.stack import Stack, local_stack
from postwarden.worker.logs import start_logging
from postwarden.worker.settings import Settings

_TAG = re.compile(r"(?<=#)[^\W\d][\w\u0900-\u0963]*")


def renamer(new_names: dict[str, str]) -> Callable[[str], str]:
    return lambda text: _TAG.sub(lambda tag: new_names.get(tag[0].lower(), tag[0]), text)


def unseen_names(tags: list[str]) -> dict[str, str]:
    generator = Random(0)
    return {tag: f"{invented_name(generator)}{number}" for number, tag in enumerate(tags)}


def stream(texts: list[str], stack: Stack) -> None:
    """Into an empty Redis, in random order."""
    Redis.from_url(stack.redis_url).flushall()
    with running_learner(stack) as learner:
        publish(random.sample(texts, len(texts)), learner.settings)
        learner.wait_for(1 + len(texts))


def renamed_tags(posts: list[str], stack: Stack) -> None:
    counts = Counter(tag.lower() for post in posts for tag in _TAG.findall(post))
    new_names = unseen_names([tag for tag, _ in counts.most_common(200)])
    rename = renamer(new_names)
    stream([renamed for post in posts if (renamed := rename(post)) != post], stack)
    search = TagSearch(Settings(redis_url=stack.redis_url))
    nearest = {old: [name for name, _ in search.nearest(new, 10) or ()] for old, new in new_names.items()}
    among, first = (sum(old in names[:count] for old, names in nearest.items()) for count in (10, 1))
    click.echo(f"Of 200 renamed tags, the original is among the ten nearest for {among}, and nearest for {first}.\n")


def worth_on_dev(dev: Labelled, train: list[str], stack: Stack) -> None:
    classifier, targets = Classifier(device="cpu"), dev.targets()

    def report(title: str, texts: list[str]) -> None:
        scored = classifier.classify(texts).scored
        with_vectors, without = (
            sum(cross_entropies(task, scores[:, task.columns], targets[:, task.columns]).sum(axis=1) for task in TASKS)
            for scores in (scored.scores, scored.text_scores)
        )
        with_vectors, without = with_vectors[~scored.foreign], without[~scored.foreign]
        change = with_vectors - without
        margin = 1.96 * change.std() / np.sqrt(len(change))
        click.echo(
            f"| {title} | {without.mean():.3f} | {with_vectors.mean():.3f} | {change.mean():+.3f} ± {margin:.3f} |"
        )

    click.echo(f"| Log loss on {len(dev.texts)} dev posts with hashtags | Without vectors | With | Change (95%) |")
    click.echo("| --- | --- | --- | --- |")
    report("The bundle's vectors", dev.texts)
    classifier.fresh_vectors = VectorStore(stack.redis_url, classifier.hashtags.space).read
    stream(dev.texts, stack)
    report("After the dev posts have streamed by", dev.texts)
    rename = renamer(unseen_names(sorted({tag.lower() for text in train + dev.texts for tag in _TAG.findall(text)})))
    stream([*map(rename, train)], stack)
    report("Every tag renamed, and learnt from the streamed training posts", [*map(rename, dev.texts)])


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    start_logging()
    random.seed(0)
    sources = [read_source(name, data) for name in load_recipe("default")[0].data.sources]
    train = [text for source in sources for text in source.train.texts if _TAG.search(text)]
    dev = concatenate([source.dev for source in sources])
    with local_stack() as stack:
        renamed_tags(tagged_tweets(data) + train, stack)
        worth_on_dev(dev.where(bool(_TAG.search(text)) for text in dev.texts), train, stack)


if __name__ == "__main__":
    main()
