"""node2vec on the graph of real posts and their tokens, then a regression on each post's tag vector."""

from dataclasses import asdict
from itertools import compress

import numpy as np
from tqdm import trange

from postwarden.models.arrays import Floats, Hashes, Ints, Tensors
from postwarden.models.errors import SettingError
from postwarden.models.hashtags.graph import Graph, build_graph, edges_of, walks_from
from postwarden.models.hashtags.learner import Learner
from postwarden.models.hashtags.member import post_vectors
from postwarden.models.hashtags.space import ABSENT, HashtagSpace, is_vector, rows_of
from postwarden.models.options import HashtagOptions
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.tokens import Tokens, tokenise
from postwarden.training.fit_linear import dense_regression
from postwarden.training.recipe import HashtagRecipe
from postwarden.training.trainer import Materials, Trainer
from postwarden.training.vectors.skip_gram import Sentences, SkipGram, SkipGramOptions

_LEARNING_RATE = 0.025
_TOO_FEW = "the data has too few hashtags to learn from: leave [hashtags] out of the recipe"


def hashtag_trainer(recipe: HashtagRecipe, materials: Materials) -> Trainer:
    real_posts, lexicon, seed = materials.corpus.real_posts, materials.corpus.lexicon, materials.seed

    def learn_space() -> Tensors:
        contexts = _word_contexts(tokenise(real_posts, lexicon), recipe, seed)
        return contexts | _tag_vectors(real_posts, lexicon, contexts, recipe.shape, seed)

    space = materials.progress.step(learn_space, recipe, real_posts, lexicon, seed)
    examples, schedule = materials.examples(recipe.schedule), recipe.schedule
    tags = examples.tokens.tags
    posts, vectors = post_vectors(HashtagSpace(recipe.shape, space), tags.posts, tags.hashes)
    if not len(posts):
        raise SettingError(_TOO_FEW)
    tagged = examples.only(np.searchsorted(examples.tokens.posts, posts).astype(np.int32))

    def fit(rows: Ints) -> Tensors:
        assert schedule
        mean = vectors.mean(axis=0)
        # The fitted bias is dropped. It is the rate among all tagged posts, which says nothing of this post's tags.
        weight = dense_regression("hashtags", vectors - mean, tagged, rows, schedule)["weight"]
        return {"weight": weight, "bias": -weight @ mean}

    return Trainer("hashtags", asdict(recipe.shape), tagged, fit if schedule else None, space, not schedule)


def _word_contexts(posts: Tokens, recipe: HashtagRecipe, seed: int) -> Tensors:
    """Run node2vec on the whole graph, and return the words' context vectors."""
    graph, hashes, is_tag = _graph(posts, recipe)
    if is_tag.all() or not is_tag.any():
        raise SettingError(_TOO_FEW)
    shape, vertices = recipe.shape, np.arange(len(hashes), dtype=np.int32)
    counts = graph.degrees(vertices)  # A walk visits a token in proportion to its degree.
    options = SkipGramOptions(
        shape.width,
        shape.window,
        shrinks_window=False,
        negatives=shape.negatives,
        learning_rate=_LEARNING_RATE,
        epochs=recipe.walks,
    )
    model = SkipGram(counts, options, seed)
    bounds = np.arange(len(vertices) + 1, dtype=np.int32) * recipe.walk_length
    for number in trange(recipe.walks, desc="node2vec", unit=" rounds", mininterval=5):
        starts = np.random.default_rng([seed, number]).permutation(vertices)
        onward = walks_from(graph, starts, recipe.walk_length - 1, shape.p, shape.q, seed + number)
        model.train_epoch(Sentences(np.column_stack([starts, onward]).ravel(), bounds))
    return {
        "context_hashes": hashes[~is_tag],
        "context_counts": counts[~is_tag],
        "contexts": model.contexts[~is_tag].astype(np.float16),
    }


def _tag_vectors(posts: list[str], lexicon: Lexicon, contexts: Tensors, shape: HashtagOptions, seed: int) -> Tensors:
    """Fit the tags' vectors with the stream's learner."""
    # node2vec's own vectors predict tags as well as words, and so lie far from where a stream's land.
    space = HashtagSpace(
        shape, contexts | _stored_tags(np.zeros(0, np.uint64), [], np.zeros((0, shape.width), np.float32))
    )
    learner = Learner(lexicon, space, most_posts=len(posts), seed=seed)
    lesson = learner.read(posts)
    return _stored_tags(lesson.hashes, lesson.names, learner.learn(lesson))


def _stored_tags(hashes: Hashes, names: list[str], vectors: Floats) -> Tensors:
    learnt = is_vector(vectors)
    return {
        "tag_hashes": hashes[learnt],
        "tag_vectors": vectors[learnt].astype(np.float16),
        "tag_names": np.frombuffer(" ".join(compress(names, learnt)).encode(), np.uint8),
    }


def _graph(posts: Tokens, recipe: HashtagRecipe) -> tuple[Graph, Hashes, np.ndarray]:
    """Without the commonest words, through which a walk would forget at once where it came from."""
    edges = edges_of(posts)
    hashes, firsts, counts = np.unique(edges.hashes, return_index=True, return_counts=True)
    is_tag = edges.to_tag[firsts]
    useful_word = (counts >= recipe.rarest_word) & (counts <= recipe.commonest_share * (posts.posts[-1] + 1))
    kept = np.where(is_tag, counts >= recipe.shape.fewest_posts, useful_word)
    vertices = rows_of(hashes[kept], edges.hashes)
    graph = build_graph(edges.posts[vertices != ABSENT], vertices[vertices != ABSENT], int(kept.sum()))
    return graph, hashes[kept], is_tag[kept]
