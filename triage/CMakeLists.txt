tgauge_library(triage PUBLIC tgauge_check tgauge_corpus tgauge_reduce Threads::Threads)
