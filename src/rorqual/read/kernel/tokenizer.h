/* From a page's bytes to its start tags. The twin of the patterns in read/html/tokenizer.py. */
#pragma once

#include "kernel.h"

typedef struct {
    Span source; /* With the content. */
    Span name;
    Span attributes;
    Span content; /* Its raw text, if it is of a kind that has any. */
} Tag;

/* Both move the span past what they have read, and return false at its end. */
bool next_tag(Span *page, Tag *tag);
bool next_attribute(Span *attributes, Span *name, Span *value);
