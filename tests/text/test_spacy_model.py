import asyncio

from whenabouts.text import spacy_model


def test_the_parser_downloads_inside_a_notebooks_running_loop(tmp_path, monkeypatch):
    folder = tmp_path / "parser"

    async def download(scratch):
        (scratch / "package" / "site-packages" / spacy_model.NAME / folder.name).mkdir(parents=True)

    async def cell():
        spacy_model._fetch(folder)

    monkeypatch.setattr(spacy_model, "_download", download)
    asyncio.run(cell())
    assert folder.is_dir()
