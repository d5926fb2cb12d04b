"""The fault lab, the fuzzers and the benchmark. None of it is shipped."""
