package dev.lanestep;

import dev.lanestep.kernel.ElementType;

/** A run of the caller's array. */
record Slice<A>(ElementType<A> type, A array, int offset, int length) {}
