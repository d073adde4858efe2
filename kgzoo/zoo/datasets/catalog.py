"""The named data sets: what they are, and where their files come from."""

import json
import os
import zipfile
from importlib import resources
from pathlib import Path

from kgzoo.errors import KgzooError, unknown
from kgzoo.files import cache_folder, check_cache, staged
from kgzoo.graph.pair import GraphPair
from kgzoo.zoo.datasets.download import Remote, fetch_all

GITHUB = "https://raw.githubusercontent.com"
PINS = json.loads(resources.files(__package__).joinpath("pins.json").read_text(encoding="utf-8"))
OPENEA = Remote(
    "https://ndownloader.figshare.com/files/34234391",
    "c1589f185f86e05c497de147b4d6c243c66775cb4b50c6b41ecc71b36cfafb4c"
    "9f86fbee94e1e78a7ee056dd69df1ce3fc210ae07dc64955ad2bfda7450545ef",
    "sha512",
)
TRANSLATIONS = "translated_names.json"

DATASETS = {
    "demo": "Generated pair; needs no download",
    **{f"{language}_en": "DBP15K (Sun, Hu and Li, ISWC 2017)" for language in ("zh", "ja", "fr")},
    **{f"dwy_{other}": "DWY100K (Sun, Hu, Zhang and Qu, IJCAI 2018)" for other in ("wd", "yg")},
    **{f"srprs_en_{language}": "SRPRS (Guo, Sun and Hu, ICML 2019)" for language in ("fr", "de")},
    **{
        f"openea_{graphs}_{size}_{version}": "OpenEA 2.0 (Sun et al., PVLDB 2020)"
        for graphs in ("d_w", "d_y", "en_de", "en_fr")
        for size in ("15k", "100k")
        for version in ("v1", "v2")
    },
}


def own_folder(name: str) -> Path | None:
    """The folder of that name under `$KGZOO_DATA`. It is the user's, and is read as it is."""
    root = os.environ.get("KGZOO_DATA")
    return Path(root, name) if root and Path(root, name).is_dir() else None


def cached_folder(name: str) -> Path:
    return cache_folder() / "datasets" / name


def local_folder(name: str) -> Path | None:
    """Where a data set already lies whole, if anywhere."""
    cached = cached_folder(name)
    files = PINS[name]["blobs"] if name in PINS else ["rel_triples_1"]
    return own_folder(name) or (cached if all((cached / file).exists() for file in files) else None)


def locate(name: str) -> Path:
    """A named data set's folder: under `$KGZOO_DATA`, else in the cache, downloading what is missing."""
    if folder_of_user := own_folder(name):
        return folder_of_user
    if name not in DATASETS:
        raise KgzooError(f"{unknown('data set', name, DATASETS)} Or give the path of a folder.")
    check_cache(folder := cached_folder(name))
    alternative = f"Or set KGZOO_DATA to a folder that holds the data set as {name}/."
    if pin := PINS.get(name):
        files = {file: Remote(f"{GITHUB}/{pin['folder']}/{file}", id) for file, id in pin["blobs"].items()}
        fetch_all(files, folder, alternative)
    elif not folder.is_dir():
        archive = folder.parent / "OpenEA_dataset_v2.0.zip"
        fetch_all({archive.name: OPENEA}, archive.parent, alternative)
        _unpack(archive, name.removeprefix("openea_").upper(), folder)
    return folder


def _locate_translations(dataset: str) -> Path:
    """The machine-translated English names of a data set, given by name or folder."""
    for folder in (Path(dataset), own_folder(dataset)):
        if folder and (folder / TRANSLATIONS).exists():
            return folder / TRANSLATIONS
    if not (pin := PINS.get(dataset, {}).get("translations")):
        raise KgzooError(f"{dataset} has no translations (zh_en, ja_en and fr_en do). Give --names a file.")
    check_cache(cached_folder(dataset) / TRANSLATIONS)
    fetch_all({TRANSLATIONS: Remote(f"{GITHUB}/{pin['path']}", pin["blob"])}, cached_folder(dataset))
    return cached_folder(dataset) / TRANSLATIONS


def _unpack(archive: Path, inner: str, folder: Path) -> None:
    """Extract the archive's second-level folder `inner` as `folder`."""
    with zipfile.ZipFile(archive) as zipped, staged(folder) as draft:
        members = [member for member in zipped.namelist() if member.split("/")[1:2] == [inner]]
        zipped.extractall(draft.parent, members)
        (draft.parent / members[0].split("/")[0] / inner).rename(draft)


def locate_names(pair: GraphPair, names: str | os.PathLike[str]) -> Path:
    """The file that `--names` stands for: itself, or for the word `translated` the pair's translations."""
    if names == "translated":
        return _locate_translations(pair.source.dataset if pair.source else pair.name)
    return Path(names)
