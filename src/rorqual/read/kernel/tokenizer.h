/* From a page's bytes to its tags. The twin of the patterns in read/html/tokenizer.py. */
#pragma once

#include "kernel.h"

typedef struct {
    Span source; /* With the content. */
    Span name; /* Empty for a comment or a declaration. */
    Span attributes; /* Without a `class` at their start, which is all that most tags have. */
    Span content; /* Its raw text, if it is of a kind that has any. */
    bool is_end;
    bool is_closed;
} Tag;

/* These move the span past what they have read, and return false at its end. */
bool next_token(Span *page, Tag *token);
bool next_tag(Span *page, Tag *tag); /* Only start tags, and none after `<plaintext>`. */
bool next_attribute(Span *attributes, Span *name, Span *value);
