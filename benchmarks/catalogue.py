"""Every measurement, with the blocks of the docs that it writes and what it needs."""

from benchmarks.common.measurement import Measurement

EUROPARL = ["europarl/train.fr.xz", "europarl/train.en.xz"]
MULTI30K = ["multi30k/train.fr.gz", "multi30k/train.en.gz"]
NEWS = ["news/suite.yaml"]
WMT22 = ["wmt22-ru-en"]
FAST_ALIGN = ["fast_align/build/fast_align", "fast_align/build/atools"]
MOSES = [
    *(f"moses/bin/{program}" for program in ("moses2", "lmplz", "build_binary", "CreateProbingPT")),
    "moses/scripts/training/train-model.perl",
]
BOARD = ["leaderboard", "small-tier"]
KEEPER_MINUTES = {"copy": 2, "respell": 5, "pbsmt": 8, "artetxe": 25, "cooc": 30, "xlmr": 25}


def _of(module: str, function: str) -> str:
    return f"benchmarks.{module}:{function}"


MEASUREMENTS = [
    Measurement(
        "stress-test",
        _of("stress_test", "measure"),
        ["stress-cost", "stress-cells", "readme-stress"],
        22,
        wall_time=True,
    ),
    Measurement("picture", _of("stress_test", "picture"), [], 1, programs=["chromium"]),
    Measurement("paper-seed", _of("stress_test", "paper_seed"), ["paper-seed"], 6),
    Measurement("near-duplicates", _of("near_duplicates", "measure"), ["near-duplicates"], 3),
    Measurement("intervals", _of("interval_coverage", "measure"), ["intervals"], 5, one_thread=True),
    Measurement("report", _of("report_scale", "measure"), ["report"], 3, wall_time=True),
    Measurement(
        "stress-baseline",
        _of("checkouts", "stress_test"),
        ["stress-baseline"],
        45,
        peers=["baseline/.venv"],
        wall_time=True,
    ),
    *(
        Measurement(
            f"release-{system}",
            _of("checkouts", "news_cell"),
            [f"release-{system}"],
            minutes,
            data=NEWS,
            peers=["umtbench-0.1.0/.venv"],
            arguments=[system],
        )
        for system, minutes in (("artetxe", 25), ("cooc", 15))
    ),
    Measurement("news", _of("cooccurrence", "news"), ["news", "readme-news"], 25, data=NEWS),
    Measurement("cooc-parts", _of("cooccurrence", "parts"), ["cooc-parts"], 15, data=NEWS),
    Measurement("novels", _of("cooccurrence", "novels"), ["novels"], 20, data=[*EUROPARL, "novels"]),
    *(
        Measurement(
            f"keeper-{system}",
            _of("leaderboard", "keeper_entry"),
            BOARD,
            minutes,
            variables=["DOCKER_HOST"],
            arguments=[system],
        )
        for system, minutes in KEEPER_MINUTES.items()
    ),
    Measurement("leaderboard", _of("leaderboard", "measure"), BOARD, 2),
    Measurement(
        "alignment",
        _of("speed_supervised", "alignment"),
        ["alignment"],
        4,
        data=EUROPARL,
        peers=FAST_ALIGN,
        one_thread=True,
    ),
    Measurement(
        "supervised",
        _of("speed_supervised", "training_and_decoding"),
        ["supervised"],
        11,
        data=EUROPARL,
        peers=[*FAST_ALIGN, *MOSES],
        one_thread=True,
    ),
    Measurement(
        "language-model",
        _of("speed_supervised", "language_model"),
        ["language-model"],
        2,
        data=EUROPARL,
        peers=["moses/bin/lmplz"],
        one_thread=True,
    ),
    Measurement(
        "embeddings",
        _of("speed_unsupervised", "embeddings"),
        ["embeddings"],
        5,
        data=MULTI30K,
        peers=["phrase2vec/word2vec", "monoses/training/extract-ngrams.py"],
        one_thread=True,
    ),
    Measurement(
        "mapping",
        _of("speed_unsupervised", "mapping"),
        ["mapping"],
        9,
        data=MULTI30K,
        peers=["vecmap/map_embeddings.py"],
        one_thread=True,
    ),
    Measurement(
        "pipeline",
        _of("speed_pipeline", "measure"),
        ["pipeline"],
        22,
        data=MULTI30K,
        peers=["monoses/train.py", "monoses/third-party"],
        one_thread=True,
    ),
    Measurement(
        "bootstrap", _of("speed_bootstrap", "measure"), ["bootstrap"], 2, data=WMT22, one_thread=True
    ),
    Measurement(
        "threads", _of("threads", "measure"), ["threads"], 2, data=EUROPARL, one_thread=True, wall_time=True
    ),
    Measurement("preparation", _of("preparation", "measure"), ["preparation"], 20, data=EUROPARL),
    Measurement("diagnose", _of("diagnosis", "measure"), ["diagnose"], 1, data=EUROPARL),
    Measurement("growth", _of("stages", "measure"), ["growth"], 13, data=EUROPARL),
    Measurement(
        "compare-mt",
        _of("comparison", "beside_peer"),
        ["compare-mt"],
        1,
        peers=["compare-mt/example", "compare-mt/six.py", "compare-mt/absl"],
    ),
    Measurement("faults", _of("comparison", "planted_faults"), ["faults"], 4, data=WMT22),
    Measurement("gate", _of("gate_calibration", "measure"), ["gate"], 20, one_thread=True),
    Measurement("studies", _of("studies", "small"), ["studies"], 13),
    Measurement("studies-europarl", _of("studies", "europarl"), ["studies-europarl"], 35, data=EUROPARL),
    Measurement("languages", _of("languages", "scores"), ["languages"], 5),
    Measurement("shifts", _of("languages", "shifts"), ["shifts"], 1, data=[*EUROPARL, *MULTI30K]),
    Measurement(
        "fairseq",
        _of("neural", "beside_fairseq"),
        ["fairseq"],
        26,
        data=MULTI30K,
        programs=["fairseq-train"],
        modules=["torch"],
        wall_time=True,
    ),
    *(
        Measurement(name, _of("neural", name), [name], minutes, data=MULTI30K, modules=["torch"], gpu="used")
        for name, minutes in (("hybrid", 56), ("unmt", 85))
    ),
    Measurement("2019", _of("neural", "steps_of_2019"), ["2019"], 4, data=MULTI30K),
    Measurement(
        "gpu-check", _of("gpu", "check"), ["gpu-check"], 3, modules=["torch"], gpu="needed", wall_time=True
    ),
    Measurement(
        "gpu-jobs", _of("gpu", "jobs"), ["gpu-jobs"], 10, data=MULTI30K, modules=["torch"], gpu="needed"
    ),
    Measurement("paper", _of("gpu", "paper"), ["paper"], 10, data=MULTI30K, modules=["torch"], gpu="needed"),
    Measurement(
        "huggingface", _of("prompted", "measure"), ["huggingface"], 60, modules=["transformers"], gpu="used"
    ),
    *(
        Measurement(
            runtime,
            _of("containers", "measure"),
            [runtime],
            1,
            programs=[runtime],
            variables=["DOCKER_HOST"],
            arguments=[runtime],
            wall_time=True,
        )
        for runtime in ("docker", "apptainer")
    ),
    Measurement(
        "faulty-mirror", _of("faulty_mirror", "measure"), ["faulty-mirror"], 2, cached=["debian/apt/lists"]
    ),
    Measurement(
        "forecast",
        _of("forecast", "refit"),
        ["forecast", "forecast-news"],
        50,
        data=[*EUROPARL, *MULTI30K, *NEWS, "novels", "bible", "ntrex", "flores", "tests", "dictionaries"],
    ),
]
