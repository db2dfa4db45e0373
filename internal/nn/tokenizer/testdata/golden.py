"""Writes the ids that the tokenizers library gives, for the tests to compare.

Run from internal/tokenizer. For the small file that is committed:

    python testdata/golden.py testdata/golden.json.gz

For a wide comparison, with every Unicode character, 20,000 random strings and
the lines of any files:

    python testdata/golden.py /tmp/wide.json.gz --wide [FILE...]
    go test -run Reference -golden /tmp/wide.json.gz
"""
import gzip
import json
import random
import sys

from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

MODELS = [
    "ibm-granite/granite-embedding-107m-multilingual",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
]
LIMITS = 12, 13
TEXTS = [
    "",
    " ",
    "I moved to Tbilisi last spring, and I don't miss the winters.",
    "Прошлой весной я переехал в Тбилиси; ЁЛКУ наряжать не стал.",
    'func main() {\n\tfmt.Println("héllo", x[i]+1e-3) // TODO\r\n}',
    "🎉 Party 👩‍👩‍👧 🇬🇪 in 東京 and 서울 at ½ past ６",
    "  a <s>tag</s>, a [SEP], a <pad> and a  <mask> [MASK]\n",
    "ΟΔΟΣ İstanbul ǅ ﬁn e\u0301 и\u0306 नमस्ते สวัสดี مرحبا",
    "." * 37 + " " + "=" * 41 + " 10000000 zzzzzzz",
    "a" * 100 + " " + "a" * 101,
]
BITS = list("abcABC  \t\n.,-_'1▁éЁй東😀\0\x7f\x85\xa0\xad\u0301\u0306\u200b\u200d\u2003\u3000\ufe0f\ufeff\ufffdﬁＡ½ªｶﾞ각\u0600") + [
    "\r\n", "<s>", "</s>", "<unk>", "<mask>", "＜mask＞", "[MASK]", "[UNK]", "##", "ab", "abc", " the", "мир", "<l>", "<r>", "<N>", "<n>",
]


def small_tokenizers():
    """Yields tokenizers that use the options that the real models do not."""
    pieces = "<unk> <s> </s> ▁ a b c ab bc abc ▁a ▁ab . 1 e й a▁".split()
    unigram = lambda: models.Unigram([(p, -1 - n % 5 / 3) for n, p in enumerate(pieces)], 0, False)
    words = {w: n for n, w in enumerate(pieces + "##a ##b ##c ##bc A é 東 -".split())}
    wordpiece = lambda: models.WordPiece(words, unk_token="<unk>", max_input_chars_per_word=5)
    N, P, markers = normalizers, pre_tokenizers, (("</s>", 2), ("<s>", 1))
    for model, normalizer, splitter, processor in [
        (unigram(), N.Sequence([N.NFKC(), N.Lowercase(), N.Replace(Regex(" {2,}"), "▁")]), P.Metaspace(), processors.RobertaProcessing(*markers)),
        (unigram(), N.Sequence([N.Strip(), N.Replace("ab", "c")]), P.Metaspace(prepend_scheme="never", split=False), None),
        (unigram(), None, P.Sequence([P.WhitespaceSplit(), P.Metaspace(prepend_scheme="first")]), None),
        (wordpiece(), N.BertNormalizer(lowercase=False), P.BertPreTokenizer(), processors.BertProcessing(*markers)),
        (wordpiece(), N.BertNormalizer(clean_text=False, handle_chinese_chars=False), P.WhitespaceSplit(), None),
    ]:
        t = Tokenizer(model)
        t.normalizer, t.pre_tokenizer, t.post_processor = normalizer, splitter, processor
        t.add_tokens([
            AddedToken("<l>", lstrip=True, normalized=False), AddedToken("<r>", rstrip=True, normalized=False),
            AddedToken("<N>", normalized=True), AddedToken("bc", single_word=True, normalized=False),
        ])
        yield t


def answers(t, texts):
    t.no_padding()
    t.no_truncation()
    ids = [t.encode(text, add_special_tokens=False).ids for text in texts]
    cut = []
    for limit in LIMITS:
        t.enable_truncation(limit)
        for a in range(min(len(texts), 40) - 1):
            single, pair = t.encode(texts[a]), t.encode(texts[a], texts[a + 1])
            cut.append(dict(limit=limit, text=a, single=single.ids, pair=pair.ids, types=pair.type_ids))
    return dict(ids=ids, cut=cut)


def main(path, wide=None, *files):
    rng = random.Random(1)
    texts = TEXTS + ["".join(rng.choices(BITS, k=rng.randint(1, 14))) for _ in range(20000 if wide else 150)]
    if wide:
        chars = [chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000]
        common = [c for c in chars if ord(c) < 0x20000]
        texts += ["".join(chars[i : i + 64]) for i in range(len(common), len(chars), 64)]
        texts += [f"a{c}b {c} ª{c}" for c in common]
        texts += [line for file in files for line in open(file, encoding="utf-8")]
    cases = [dict(source=t.to_str(), **answers(t, texts[:20010])) for t in small_tokenizers()]
    for name in MODELS:
        cases.append(dict(model=name, **answers(Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")), texts)))
    with gzip.GzipFile(path, "wb", compresslevel=1 if wide else 9, mtime=0) as out:
        out.write(json.dumps(dict(texts=texts, cases=cases), separators=",:").encode())


main(*sys.argv[1:])
