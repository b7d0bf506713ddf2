"""Ends a scene's processes as a power cut would, and saves what they stored: save.py SCRATCH FOLDER KEPT"""

import json, os, re, shutil, signal, sqlite3, subprocess, sys, time
from pathlib import Path

scratch, folder = Path(sys.argv[1]), Path(sys.argv[2])
data = Path(os.environ["NODGATE_HOME"]) / "data"


def processes():
    """Those that were given this scene's home or one of its job folders, and their descendants."""
    parents, found = {}, set()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            parents[int(process.name)] = int((process / "stat").read_text().rsplit(")", 1)[1].split()[1])
            given = (process / "environ").read_bytes() + (process / "cmdline").read_bytes()
        except OSError:
            continue
        if os.fsencode(data.parent) in given and int(process.name) != os.getpid():
            found.add(int(process.name))
    while children := {child for child, parent in parents.items() if parent in found} - found:
        found |= children
    return found


# All are stopped first, so that none sees another end.
for sent in signal.SIGSTOP, signal.SIGSTOP, signal.SIGKILL:
    for process in processes():
        try:
            os.kill(process, sent)
        except ProcessLookupError:
            pass


def save(file, text):
    file.write_text(text.replace(str(scratch), "/scratch") + "\n")


database = sqlite3.connect(data / "nodgate.sqlite3")
# Old events are dropped in any case, so one of each type is enough.
database.execute("DELETE FROM events WHERE seq NOT IN (SELECT max(seq) FROM events GROUP BY body ->> 'type')")
statements = list(database.iterdump())
version = database.execute("PRAGMA user_version").fetchone()[0]
schema = [line for line in statements if line.startswith("CREATE")]
save(folder.parent / "schema.sql", "\n".join(schema + [f"PRAGMA user_version = {version};"]))
save(folder / "rows.sql", "\n".join(line for line in statements if line.startswith(("INSERT", "DELETE"))))

packs = {}
for name, path in ("repository", Path(".git").resolve()), ("store", data / "projects/1/vault"), ("remote", scratch / "remote.git"):
    if path.exists():
        objects = "".join(f"{file.parent.name}{file.name}\n" for file in sorted(path.glob("objects/??/*")))
        pack = subprocess.run(["git", "--git-dir", path, "pack-objects", "--stdout"], input=objects.encode(), capture_output=True, check=True)
        (folder / f"{name}.pack").write_bytes(pack.stdout)
        packs[f"{name}.pack"] = str(path.relative_to(scratch))

# Of the jobs' folders, those of the first job and of the unfinished ones.
jobs = "|".join(["r1-j1"] + [job for job, in database.execute("SELECT id FROM jobs")])
left_out = re.compile(
    rf"^signals/|^crash-points/|/bin/scripted$|/data/(workspaces/|nodgate\.sqlite3|daemon\.|jobs/(?!({jobs})/))"
    r"|(\.git|/vault)/(objects/../|hooks/|logs/|index$|description$|COMMIT_EDITMSG$)|/vault/info/|/scans-"
)
paths = sorted(str(file.relative_to(scratch)) for file in scratch.rglob("*") if file.is_file())
files = {path: (scratch / path).read_text() for path in paths if not left_out.search(path)}
# Git's own comments.
files |= {path: re.sub(r"(?m)^#.*\n", "", text) for path, text in files.items() if path.endswith("/info/exclude")}


def lines(entries):
    compact = lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "{\n" + ",\n".join(f"{compact(name)}: {compact(value)}" for name, value in entries.items()) + "\n}"


parts = f'"packs": {lines(packs)},\n"files": {lines(files)},\n"kept": {lines(json.loads(sys.argv[3]))}'
save(folder / "files.json", f'{{\n"saved_at": {int(time.time() * 1000)},\n{parts}\n}}')
shutil.rmtree(data)
