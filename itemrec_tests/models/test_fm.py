import numpy as np
import pytest
from scipy import sparse

from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.kernels import runs
from itemrec_assets.models.kernels.sampling import generator

TRACKS, GENRE_SIZE = 400, 40
GENRES = np.arange(TRACKS) // GENRE_SIZE


def listening(share_in_genre=0.8, pairs=6000):
    """Symmetric counts, with duplicate entries, in which tracks mostly meet their own genre."""
    random = np.random.default_rng(0)
    tracks, anywhere = random.integers(TRACKS, size=(2, pairs))
    nearby = GENRES[tracks] * GENRE_SIZE + anywhere % GENRE_SIZE
    contexts = np.where(random.random(pairs) < share_in_genre, nearby, anywhere)
    cells = np.r_[tracks, contexts], np.r_[contexts, tracks]
    return sparse.coo_array((np.ones(2 * pairs), cells), shape=(TRACKS, TRACKS))


def one_hot(values):
    return sparse.csr_array((np.ones(len(values)), (np.arange(len(values)), values)))


def fit(counts, features=None, **settings):
    return FactorizationMachine(**{"factors": 20, "threads": 1} | settings).fit(counts, features)


def genre_mpr(vectors):
    """The mean percentile rank of a track's own genre: 0.05 at best, 0.5 by chance."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    ranks = np.argsort(np.argsort(-unit @ unit.T)) / TRACKS
    return ranks[GENRES[:, None] == GENRES].mean()


@pytest.mark.parametrize("settings", [{}, {"threads": 3}, {"share_negatives": False}])
def test_it_finds_the_genres(settings, monkeypatch):
    monkeypatch.setattr(runs, "CHUNK", 100)
    heard = []
    machine = FactorizationMachine(20, **{"threads": 1} | settings)
    assert machine.fit(listening(), on_epoch=lambda *news: heard.append(news)) is machine
    assert (machine.vectors.shape, machine.vectors.dtype) == ((TRACKS, 20), np.float32)
    assert genre_mpr(machine.vectors) < 0.1
    assert heard == list(enumerate(machine.losses, 1))
    assert machine.losses[0] > machine.losses[1] > machine.losses[2]


def test_the_squared_loss_fits_log_counts():
    counts = sparse.csr_array(np.where(GENRES[:, None] == GENRES, 16, 1))
    machine = fit(counts, loss="squared", epochs=20)
    assert machine.losses[-1] < 0.1
    assert genre_mpr(machine.vectors) < 0.06


def test_side_information_helps_where_listening_is_thin():
    thin = listening(pairs=1500)
    assert genre_mpr(fit(thin, one_hot(GENRES)).vectors) < genre_mpr(fit(thin).vectors) - 0.05


@pytest.mark.parametrize("kind", ["category", "constant", "real"])
def test_side_information_that_is_noise_does_no_harm(kind):
    random = np.random.default_rng(1)
    noise = {
        "category": one_hot(random.integers(40, size=TRACKS)),
        "constant": one_hot(np.zeros(TRACKS, int)),
        "real": sparse.csr_array(random.normal(size=(TRACKS, 5))),
    }[kind]
    assert genre_mpr(fit(listening(), noise).vectors) < genre_mpr(fit(listening()).vectors) + 0.01


def test_one_seed_gives_one_model_whatever_the_order_of_the_entries():
    random = np.random.default_rng(0)

    def shuffled(matrix):
        order = random.permutation(matrix.nnz)
        return sparse.coo_array((matrix.data[order], (matrix.row[order], matrix.col[order])))

    counts, features = listening(), sparse.coo_array(random.random((TRACKS, 3)))
    counts.data = random.random(counts.nnz)
    first, second = fit(counts, features), fit(shuffled(counts), shuffled(features))
    assert (first.vectors.tobytes(), first.losses) == (second.vectors.tobytes(), second.losses)
    assert (first.vectors != fit(counts, features, seed=1).vectors).all()
    assert first.fit(counts, features).vectors.tobytes() == second.vectors.tobytes()


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "lil_array", "dok_array", "bsr_array"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_any_sparse_format_gives_the_same_model(form, dtype):
    counts, features = listening(pairs=500), one_hot(GENRES)
    given = (getattr(sparse, form)(matrix.astype(dtype)) for matrix in (counts, features))
    np.testing.assert_array_equal(fit(*given).vectors, fit(counts, features).vectors)


def test_untidy_rows_are_read_rightly_and_left_as_they_were():
    untidy = sparse.csr_array((np.uint8([200, 0, 200, 3]), [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    tidy = sparse.csr_array([[0, 400], [3, 0]])
    np.testing.assert_array_equal(
        fit(untidy, untidy, loss="squared").vectors, fit(tidy, tidy, loss="squared").vectors
    )
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([200, 0, 200, 3], [1, 0, 1, 0])


def test_an_epoch_visits_every_pair_once(monkeypatch):
    monkeypatch.setattr(runs, "CHUNK", 100)
    counts = listening().tocsr().astype(np.float32)
    visited = [
        (track, context)
        for chunks in runs.Pairs(counts, 8).epoch(generator(0))
        for chunk in chunks
        for start, track, length in chunk.runs.tolist()
        for context in chunk.contexts[start : start + length]
    ]
    assert visited != sorted(visited) == list(zip(*counts.nonzero(), strict=True))


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_ten_tracks_with_150_factors(loss):
    machine = fit(listening().tocsr()[:10, :10], factors=150, epochs=200, loss=loss)
    assert 0 < np.abs(machine.vectors).max() < 10


def test_a_pair_counted_a_million_times_drowns_no_other():
    counts = listening().tolil()
    counts[0, 399] = counts[399, 0] = 1_000_000
    assert genre_mpr(fit(counts).vectors) < 0.1
    assert np.abs(fit(counts, loss="squared").vectors).max() < 10


def test_a_feature_worth_a_million_drowns_no_other():
    plays = sparse.csr_array(np.random.default_rng(0).random((TRACKS, 1)) * 1e6)
    assert genre_mpr(fit(listening(), plays).vectors) < 0.1


def test_a_nan_feature_is_absent():
    features = np.random.default_rng(0).choice([np.nan, 0.5, -1], (TRACKS, 3))
    given, absent = sparse.csr_array(features), sparse.csr_array(np.nan_to_num(features))
    np.testing.assert_array_equal(fit(listening(), given).vectors, fit(listening(), absent).vectors)
    assert np.isnan(given.data).any()


def test_tracks_seen_only_as_context_or_not_at_all():
    counts = listening().toarray()
    counts[:3], counts[:, 1:3] = 0, 0
    features = one_hot(GENRES).tolil()
    features[[0, 2]] = 0
    vectors = fit(sparse.csr_array(counts), features, epochs=10).vectors
    centres = vectors.reshape(-1, GENRE_SIZE, 20)[:, 3:].mean(axis=1)
    assert (vectors[:2] @ centres.T).argmax(axis=1).tolist() == [0, 0]
    assert not vectors[2].any()


@pytest.mark.parametrize(
    ("counts", "features", "message"),
    [
        (np.eye(2), None, "SciPy sparse matrix, not ndarray"),
        (sparse.eye_array(2, 3), None, "tracks x tracks"),
        (sparse.csr_array((2, 2)), None, "no pair"),
        (sparse.csr_array((0, 0)), None, "no pair"),
        (sparse.eye_array(2).tocsr() * 0, None, "no pair"),
        (sparse.eye_array(2) * -1, None, "holds -1"),
        (sparse.eye_array(2) * np.nan, None, "holds nan"),
        (sparse.eye_array(2) * 1e300, None, "holds inf"),
        (sparse.eye_array(2) * 1j, None, "real numbers"),
        (sparse.csr_array(([1], [7], [0, 1, 1]), shape=(2, 2)), None, "indices must be < 2"),
        (sparse.eye_array(2), sparse.eye_array(3), "each of the 2 tracks"),
        (sparse.eye_array(2), sparse.eye_array(2) * np.inf, "infinite"),
        (sparse.eye_array(2), [[1], [2]], "features must be"),
    ],
)
def test_bad_matrices_are_refused(counts, features, message):
    with pytest.raises(ValueError, match=message):
        fit(counts, features)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("factors", 0),
        ("factors", 5000),
        ("negatives", 0),
        ("epochs", 2.5),
        ("threads", 0),
        ("seed", -1),
        ("loss", "hinge"),
        ("l2", float("nan")),
        ("l2_bias", -1),
        ("exponent", "0.75"),
        ("learning_rate", 0),
    ],
)
def test_bad_settings_are_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        FactorizationMachine(**{name: value})
