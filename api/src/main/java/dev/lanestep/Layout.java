package dev.lanestep;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** Sections that follow one another without gaps, as one run of bytes that threads can share. */
final class Layout {
  private final List<Section> sections;

  /** Where each section begins, and then where the last one ends. */
  private final long[] offsets;

  Layout(List<Section> inOrder) {
    sections = inOrder.stream().filter(section -> section.bytes() > 0).toList();
    offsets = new long[sections.size() + 1];
    for (int i = 0; i < sections.size(); i++) {
      offsets[i + 1] = offsets[i] + sections.get(i).bytes();
    }
  }

  long bytes() {
    return offsets[sections.size()];
  }

  /** The last offset, no later than this one or the end, at which the run may be divided. */
  long cut(long offset) {
    if (offset >= bytes()) {
      return bytes();
    }
    int i = indexAt(offset);
    return offsets[i] + sections.get(i).cut(offset - offsets[i]);
  }

  /** Moves the bytes from one {@link #cut} to another. */
  void move(Transfer transfer, long from, long to, Workspace workspace) throws IOException {
    for (int i = indexAt(from); offsets[i] < to; i++) {
      long begin = Math.max(from, offsets[i]) - offsets[i];
      long end = Math.min(to, offsets[i + 1]) - offsets[i];
      sections.get(i).move(transfer, begin, end, workspace);
    }
  }

  private int indexAt(long offset) {
    int found = Arrays.binarySearch(offsets, offset);
    return found >= 0 ? found : -found - 2;
  }
}
