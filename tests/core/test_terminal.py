from reorderlib import terminal


def test_control_characters_are_spelled_out():
    assert terminal.printable("a\x1b[2Jb\x9b\r\x07\u202e\ud83d") == r"a\x1b[2Jb\x9b\r\x07\u202e\ud83d"


def test_ordinary_text_is_untouched():
    text = "Zoë\tsaid 他来了 👩\u200d🔬 C:\\new\nשלום"
    assert terminal.printable(text) == text
