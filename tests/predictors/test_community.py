import numpy as np
import pytest
from toy_world import read_rows

from nanotext_core.cli.main import main
from nanotext_core.core.features import EmbeddedBatch, FeatureBatch, GenomeFeatures
from nanotext_core.formats.labels.abundances import read_abundances
from nanotext_core.formats.model import Model
from nanotext_core.formats.vectors.hdf5 import read_vectors, write_vectors
from nanotext_core.io.delimited import write_table
from nanotext_core.numerics.groups import split_by_group
from nanotext_core.predictors.community.regression import compute_conformal_half_width, fit_nystrom_ridge
from nanotext_core.predictors.community.sample_batch import PREVALENCE_SCALE, SampleBatch
from nanotext_core.predictors.community.samples import (
    Communities,
    CommunityMembers,
    embed_communities,
)
from nanotext_core.predictors.community.taxon_links import TaxonLinker
from nanotext_core.reference.count_index import CountIndex

GENOMES = [f"bin.{index}" for index in range(16)]


def run_community(*arguments):
    return main(["community", "-q", *map(str, arguments)])


@pytest.fixture(scope="module")
def linker():
    return TaxonLinker(Model().load_part("reference", CountIndex))


@pytest.fixture(scope="module")
def vectors(linker, tmp_path_factory):
    """Sixteen of the packaged model's genomes, and one that failed."""
    reference, rows = linker.reference, np.arange(16) * 200
    features = [
        GenomeFeatures(name, reference.families, reference.counts[row].astype(np.uint16))
        for name, row in zip(GENOMES, rows, strict=True)
    ]
    batch = FeatureBatch.from_features(
        [*features, GenomeFeatures("broken", status="failed: empty")], reference.families
    )
    values = np.vstack([reference.vectors[rows], np.zeros_like(reference.vectors[:1])])
    write_vectors(
        [EmbeddedBatch(batch, values, Model().id)], path := tmp_path_factory.mktemp("mags") / "v.h5"
    )
    return path


def test_samples_are_weighted_means_in_both_table_orientations(vectors, tmp_path):
    (tmp_path / "rows.csv").write_text("Bin,A,B\nbin.0.fa,1,0\nbin.1.fa,3,0\nunmatched,9,1\nbroken,5,1\n")
    (tmp_path / "columns.csv").write_text("sample,unmatched,bin.1,bin.0\nA,9,75,25\nB,1,0,0\n")
    genomes = next(read_vectors(vectors))
    for name in ("rows.csv", "columns.csv"):
        assert run_community(vectors, tmp_path / name, "-o", tmp_path / "samples.h5") == 0
        samples = next(read_vectors(tmp_path / "samples.h5"))
        assert (samples.entity, samples.profiles.genomes) == ("samples", ("A", "B"))
        np.testing.assert_allclose(samples.vectors[0], [0.25, 0.75] @ genomes.vectors[:2], atol=1e-5)
        prevalence = np.array([1, 3**0.5]) / (1 + 3**0.5) @ (genomes.profiles.counts[:2] > 0)
        np.testing.assert_allclose(samples.profiles.counts[0], prevalence * PREVALENCE_SCALE, atol=1)
        assert samples.profiles.status[1].startswith("failed")


def test_a_sample_that_is_mostly_unmatched_is_unknown(vectors, tmp_path):
    (tmp_path / "table.csv").write_text("genome,A,B\nbin.0,50,30\nabsent,50,70\nunmapped,900,0\n")
    assert run_community(vectors, tmp_path / "table.csv", "-o", tmp_path / "samples.h5") == 0
    expected = "unknown: members with a vector make up only 30% of its abundance"
    assert next(read_vectors(tmp_path / "samples.h5")).profiles.status == ("ok", expected)
    assert (
        run_community(tmp_path / "samples.h5", "--predict", "temperature_c", "-o", tmp_path / "out.tsv") == 0
    )
    assert read_rows(tmp_path / "out.tsv")[1]["status"] == expected


def test_the_paper_averages_the_ten_most_abundant_and_unsearched_families_are_not_absent():
    searched = np.column_stack([np.arange(12) > 0, np.arange(12) == 0])
    members = CommunityMembers(
        tuple("abcdefghijkl"), ("F", "G"), np.eye(12, dtype=np.float32), searched, searched
    )
    abundances = np.array([[9.0] * 9 + [2, 2, 1], [0] * 10 + [5, 1]])
    samples = embed_communities(Communities(members, ("A", "B"), abundances, abundances.sum(axis=1)), "paper")
    np.testing.assert_allclose(samples.vectors, [[0.1] * 9 + [0.05, 0.05, 0], [0] * 10 + [0.5, 0.5]])
    assert samples.prevalence.tolist() == [[1, 0]] * 2
    stored = samples.to_stored("m").profiles
    assert stored.counts.tolist() == [[PREVALENCE_SCALE, 0]] * 2
    assert stored.search_spaces[0].families == {"F"}


def test_samples_round_trip_through_a_vector_file(linker, tmp_path):
    (tmp_path / "table.csv").write_text("genus,A,B,C\nVibrio,5,1,0\nBacillus,2,7,0\n")
    expected = embed_communities(linker.link_abundances(read_abundances(tmp_path / "table.csv")), "paper")
    write_vectors([expected.to_stored("m")], tmp_path / "samples.h5")
    batches = list(read_vectors(tmp_path / "samples.h5"))
    actual = SampleBatch.from_stored(batches, expected.families)
    np.testing.assert_equal(vars(actual), vars(expected))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("genome,A\nx,1\n", "match no genome"),
        ("genome,A\nbin.1,1\nbin.1,2\n", "more than once"),
        ("genome,A,A\nbin.1,1,2\n", "must be unique"),
        ("genome,A\nbin.1,0\n", "abundance of zero"),
    ],
)
def test_a_table_that_cannot_be_used_leaves_no_output(table, message, vectors, tmp_path, capsys):
    (tmp_path / "table.csv").write_text(table)
    assert run_community(vectors, tmp_path / "table.csv", "-o", tmp_path / "samples.h5") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "samples.h5").exists()


@pytest.mark.parametrize(
    ("lineage", "taxon"),
    [
        (("d__Bacteria", "f__Vibrionaceae", "g__Vibrio"), "Vibrio"),
        (("Vibrio imaginarius",), "Vibrio"),
        (("Vibrionaceae", "uncultured bacterium"), "Vibrionaceae"),
        (("Proteobacteria", "SAR11 clade", "Surface 1"), "Pelagibacterales"),
        (("g__Prochlorococcus_A",), "Prochlorococcus_A"),
        (("Bacteria", "Cyanobacteria", "Chloroplast"), ""),
        (("Bacteria",), ""),
    ],
)
def test_a_lineage_links_to_its_lowest_known_taxon(linker, lineage, taxon):
    assert linker.find_lowest_taxon(lineage) == taxon


def test_nested_clades_count_once(linker, tmp_path):
    (path := tmp_path / "metaphlan.tsv").write_text(
        "#mpa_v30\nclade_name\tA\nf__Vibrionaceae\t100\nf__Vibrionaceae|g__Vibrio\t60\n"
        "f__Vibrionaceae|g__Photobacterium\t40\n"
    )
    linked = linker.link_abundances(read_abundances(path))
    assert (linked.members.names, linked.abundances.tolist()) == (("Vibrio", "Photobacterium"), [[60, 40]])


@pytest.mark.parametrize("method", ["shares", "paper"])
def test_a_learned_variable_is_predicted_for_in_distribution_samples_only(method, vectors, tmp_path):
    rng = np.random.default_rng(0)
    depth = rng.uniform(0, 100, 50)
    niches = np.exp(-(((depth - np.linspace(0, 100, 14)[:, None]) / 30) ** 2))
    table = np.zeros((16, 51))
    table[:14, :50], table[14:, 50] = niches * rng.lognormal(0, 0.1, niches.shape), 1
    names = [f"s{index}" for index in range(51)]
    write_table(tmp_path / "a.tsv", ["genome", *names], zip(GENOMES, *table.T.tolist(), strict=True))
    write_table(tmp_path / "m.tsv", ["sample", "Depth"], zip(names[:40], depth[:40].tolist(), strict=True))
    samples, model = tmp_path / "samples.h5", tmp_path / "model.h5"
    assert run_community(vectors, tmp_path / "a.tsv", "--method", method, "-o", samples) == 0
    assert run_community(samples, tmp_path / "m.tsv", "--learn", "depth", "--folds", 3, "-o", model) == 0
    assert run_community(samples, "--predict", "Depth", "--model", model, "-o", tmp_path / "out.tsv") == 0
    *rows, outlier = read_rows(tmp_path / "out.tsv")[40:]
    errors = np.array([float(row["depth"]) for row in rows]) - depth[40:]
    assert np.abs(errors).mean() < (3 if method == "shares" else 15)
    assert (outlier["depth"], outlier["status"][:7]) == ("", "unknown")


def test_intervals_cover_nine_in_ten_new_samples():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1300, 5)).astype(np.float32)
    values = 3 * features[:, 0] + rng.normal(size=1300)
    regression, _ = fit_nystrom_ridge(
        features[:300], values[:300], split_by_group(list(map(str, range(300))), 5)
    )
    errors = regression.predict(features[300:])[0] - values[300:]
    assert errors.std() < 1.1
    assert 0.86 < (np.abs(errors) <= regression.interval_half_width).mean() < 0.94
    assert compute_conformal_half_width(-np.arange(1.0, 20)) == 18


def test_a_gut_sample_gets_no_water_temperature(tmp_path):
    (tmp_path / "gut.csv").write_text(
        "genus,stool\nBacteroides,50\nPrevotella,20\nBlautia,9\nEscherichia,3\n"
    )
    assert run_community(tmp_path / "gut.csv", "-o", tmp_path / "gut.h5") == 0
    assert run_community(tmp_path / "gut.h5", "--predict", "temperature_c", "-o", tmp_path / "out.tsv") == 0
    (row,) = read_rows(tmp_path / "out.tsv")
    assert (row["temperature_c"], row["status"][:7]) == ("", "unknown")


def test_the_packaged_model_reproduces_its_ocean_samples(shared, tmp_path):
    ocean, samples = shared / "ocean", tmp_path / "samples.h5"
    assert (
        run_community(ocean / "mag_abundance.csv.gz", "--taxonomy", ocean / "mag_taxonomy.csv", "-o", samples)
        == 0
    )
    assert run_community(samples, "--predict", "temperature_c", "-o", tmp_path / "out.tsv") == 0
    temperatures = {row["genome"]: float(row["temperature_c"]) for row in read_rows(tmp_path / "out.tsv")}
    assert temperatures["SOC_85_05M"] < 5 < 23 < temperatures["RED_33_05M"]
