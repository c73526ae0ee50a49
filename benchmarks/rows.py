"""The rows of the table. Each is a function from the bench to its lines."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from benchmarks.bench import Bench, Line
from benchmarks.processes import Program, Running

Ours = Mapping[str, list[Program]]
"""For each line of the table, a program under each Python."""

# Our settings for the work of peers/steps.py, the stored images' side and channels, and the
# images in a turn.
TRAINING = {
    "alexnet": ("augment=photos model.classes=1000", 256, 3, 256),
    "alexnet_torchvision": ("augment=photos augment.crop=0.875 model.classes=1000", 256, 3, 256),
    "vgg16": ("augment=photos augment.crop=0.875 model.classes=1000", 256, 3, 16),
    "vgg11": ("augment=small_photos model.size=32 model.head=small", 32, 3, 768),
    "cifar_net": ("augment=crops augment.crop=0.75", 32, 3, 3072),
    "lenet": ("augment=shift", 28, 1, 400 * 128),
}
# The peer neither validates nor saves, nor clips its gradient.
STEPS_ALONE = (
    "run_dir=run train.steps=100000000 train.validate_every=100000000 checkpoint.keep=0 "
    "schedule=constant optimizer.lr=0.001 optimizer.weight_decay=5e-4 optimizer.clip_norm=null"
)
THROUGH_THE_API = (
    "import classicnets, sys, yaml; pairs = (each.split('=') for each in sys.argv[1:]); "
    "classicnets.train({key: yaml.safe_load(value) for key, value in pairs})"
)


def training(
    bench: Bench,
    model: str,
    batch_size: int,
    target: float,
    api: bool = False,
    photos: bool = False,
) -> Iterator[Line]:
    steps = max(1, TRAINING[model][3] * bench.options.stretch // batch_size)
    steps *= 2 if api else 1  # from Python, four steps share a dispatch
    settings, peer = _training(bench, model, batch_size, steps, photos)
    work = f"Training `{model}`, batch {batch_size}" + ", from photos" * photos
    ours = {work: bench.command("train", *settings)}
    if api:
        log = ours[work][0].log
        ours["The same from Python"] = bench.python(
            "api", "-c", THROUGH_THE_API, *settings, log=log
        )
    peers = {f"PyTorch {mode}": peer(mode) for mode in bench.options.modes}
    yield from _in_turns(bench, target, ours, peers, steps)


def launch(bench: Bench, model: str) -> Iterator[Line]:
    settings, peer = _training(bench, model, 128, 1)
    # Otherwise the first step would be logged with the many that share its dispatch.
    programs = peer("eager"), *bench.command("train", *settings, "train.steps=1")
    _, *rounds = (
        [p.seconds_to_a_line() for p in programs] for _ in range(1 + bench.options.launches)
    )
    theirs, *ours = zip(*rounds, strict=True)
    yield Line(
        f"From launch to the first step's end, `{model}`", "PyTorch eager", 1, theirs, ours, "s"
    )


def mnist(bench: Bench) -> Iterator[Line]:
    line = "train model=lenet data=mnist run_dir=run train.epochs=10"
    ours = bench.command(line, f"data.path={bench.options.mnist}")
    peer = bench.peer("peer", "mnist", bench.torchvision_mnist(), 10, bench.options.workers)
    yield from _whole(bench, {"`train`: LeNet, 10 epochs of MNIST": ours}, "PyTorch", 3, peer)


def finetune(bench: Bench) -> Iterator[Line]:
    weights, photos = bench.torchvision_weights("vgg16"), bench.options.photos
    ours = bench.command(
        "train data=folder run_dir=run", f"weights={weights}", f"data.path={photos}"
    )
    peer = bench.peer("peer", "finetune", weights, photos)
    yield from _whole(bench, {"`train`: fine-tuning VGG-16's head": ours}, "PyTorch", 2, peer)


def folder(bench: Bench, model: str, count: int, peers_batch: int) -> Iterator[Line]:
    count *= bench.options.stretch
    (weights, onnx), photos = bench.weights(model), bench.photos(count)
    commands = {
        "predict": ("output=ours.csv", f"images={photos}"),
        "evaluate": ("data=folder", f"data.path={photos}"),
    }
    ours = {
        f"`{name}`: {count:,} photos, `{model}`": bench.command(name, f"weights={weights}", *more)
        for name, more in commands.items()
    }
    peer = bench.peer("peer", "runtime", "folder", onnx, photos, peers_batch)
    yield from _whole(bench, ours, "ONNX Runtime", 1.5, peer)


def one_image(bench: Bench, model: str, every: int) -> Iterator[Line]:
    every *= bench.options.stretch
    (weights, onnx), photo = bench.weights(model), min(bench.photos(2).glob("*/*"))
    ours = bench.python("ours", "-m", "benchmarks.one_image", weights, photo, every, "log")
    peer = bench.peer("peer", "runtime", "photo", onnx, photo, every, "log")
    work = {f"One photo from Python, `{model}`": ours}
    for line in _in_turns(bench, 1, work, {"ONNX Runtime": peer}, every):
        yield line._replace(memory="")


ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "alexnet": partial(training, model="alexnet", batch_size=128, target=2.4, api=True),
    "alexnet-32": partial(training, model="alexnet", batch_size=32, target=2),
    "torchvision": partial(training, model="alexnet_torchvision", batch_size=128, target=2),
    "vgg16": partial(training, model="vgg16", batch_size=16, target=2),
    "vgg11": partial(training, model="vgg11", batch_size=128, target=2),
    "cifar": partial(training, model="cifar_net", batch_size=128, target=2),
    "lenet": partial(training, model="lenet", batch_size=128, target=2),
    "mnist": mnist,
    "finetune": finetune,
    "folder-alexnet": partial(folder, model="alexnet", count=3000, peers_batch=64),
    "folder-vgg16": partial(folder, model="vgg16", count=300, peers_batch=16),
    "one-alexnet": partial(one_image, model="alexnet", every=50),
    "one-vgg16": partial(one_image, model="vgg16", every=8),
    "launch-alexnet": partial(launch, model="alexnet"),
    "launch-lenet": partial(launch, model="lenet"),
}
ON_REQUEST = {
    "photos": partial(training, model="alexnet", batch_size=128, target=2, photos=True),
} | {
    f"alexnet-{size}": partial(training, model="alexnet", batch_size=size, target=2)
    for size in (48, 64, 100, 256)
}


def _training(
    bench: Bench, model: str, batch_size: int, every: int, photos: bool = False
) -> tuple[list[str], Callable[[str], Program]]:
    """Our settings, and the peer in any of its modes. Both log after `every` steps."""
    own, side, channels, _ = TRAINING[model]
    data = bench.options.photos if photos else bench.noise(side, channels)
    settings = f"model={model} {own} {STEPS_ALONE} train.batch_size={batch_size}".split()
    settings += [f"train.log_every={every}", f"data={'folder' if photos else 'npz'}"]
    return [*settings, f"data.path={data}"], lambda mode: bench.peer(
        mode, "steps", model, batch_size, mode, every, data, "log"
    )


def _in_turns(
    bench: Bench, target: float, ours: Ours, peers: Mapping[str, Program], count: int
) -> Iterator[Line]:
    """A turn is `count` pieces of work. Each program's first is for warming up."""
    with contextlib.ExitStack() as stack:

        def warmed(program: Program) -> Running:
            (running := stack.enter_context(program.started())).turn()
            return running

        rivals = {name: warmed(program) for name, program in peers.items()}
        trials = {name: min(each.turn(), each.turn()) for name, each in rivals.items()}
        peer = rivals.pop(best := min(trials, key=trials.__getitem__))
        for loser in rivals.values():
            loser.process.kill()
        own = {work: [*map(warmed, programs)] for work, programs in ours.items()}
        times = {each: [] for each in [peer, *itertools.chain(*own.values())]}
        for _, each in itertools.product(range(bench.options.rounds), times):
            times[each].append(1000 * each.turn() / count)
    for work, runs in own.items():
        memory = " / ".join(f"{each.peak_bytes / 1e9:.1f}" for each in [peer, *runs])
        yield Line(work, best, target, times[peer], [times[each] for each in runs], "ms", memory)


def _whole(bench: Bench, ours: Ours, name: str, target: float, peer: Program) -> Iterator[Line]:
    """Our first launch compiles, as a user's first does, and it counts like the others."""
    theirs, times = [], {work: [[] for _ in programs] for work, programs in ours.items()}
    for _ in range(bench.options.launches):
        theirs.append(peer.seconds_in_all())
        for work, programs in ours.items():
            for program, own in zip(programs, times[work], strict=True):
                own.append(program.seconds_in_all())
    return (Line(work, name, target, theirs, own, "s") for work, own in times.items())
