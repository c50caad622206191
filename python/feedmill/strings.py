"""String ops with TensorFlow's names and results."""

from ._operand import op

ends_with = op("strings.ends_with")
join = op("strings.join")
length = op("strings.length")
lower = op("strings.lower")
ngrams = op("strings.ngrams")
normalize = op("strings.normalize")
reduce_join = op("strings.reduce_join")
regex_full_match = op("strings.regex_full_match")
regex_replace = op("strings.regex_replace")
split = op("strings.split")
starts_with = op("strings.starts_with")
strip = op("strings.strip")
substr = op("strings.substr")
to_hash_bucket_fast = op("strings.to_hash_bucket_fast")
to_number = op("strings.to_number")
unicode_split = op("strings.unicode_split")
