from summarization.text.tokens import CACHE_FILE, CACHE_VARIABLE, load_tokenizer
from tests.prepare import TOKENIZER_DIR


def test_a_given_file_is_used_though_the_users_cache_cannot_be_written(tokenizer, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "file" / "cache"))
    assert load_tokenizer(tmp_path, TOKENIZER_DIR).name == "cl100k_base"


def test_another_file_is_not_kept_for_the_tokenizer(tmp_path, monkeypatch):
    monkeypatch.delenv(CACHE_VARIABLE, raising=False)
    (tmp_path / CACHE_FILE).write_text("<html>Sign in to the network</html>")
    assert load_tokenizer(tmp_path, tmp_path).name == "estimate"
    assert not (tmp_path / "tokenizer").exists()
