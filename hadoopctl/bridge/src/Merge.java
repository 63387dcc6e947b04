package godwit.bridge;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Merges series of records: the least first record comes next, and on a tie the earlier series'. */
final class Merge extends Records {
  private static final int FAN_IN = 64;

  private final Records[] inputs;
  private final Comparator<Records> comparator;
  /** Indexes of the inputs that have a record, as a binary heap. */
  private final int[] heap;
  private int size = -1;
  /** Files of an earlier pass, deleted at the end. */
  private final List<File> spent;

  private Merge(List<Records> inputs, Comparator<Records> comparator, List<File> spent) {
    this.inputs = inputs.toArray(new Records[0]);
    this.comparator = comparator;
    this.spent = spent;
    heap = new int[inputs.size()];
  }

  /** Merges neighbours through scratch files until few enough are left to be open at once. */
  static Records of(List<Records> inputs, Order order, Comparator<Records> comparator) throws IOException {
    List<File> spent = new ArrayList<>();
    while (inputs.size() > FAN_IN) {
      List<Records> fewer = new ArrayList<>();
      List<File> files = new ArrayList<>();
      for (int from = 0; from < inputs.size(); from += FAN_IN) {
        List<Records> neighbours = inputs.subList(from, Math.min(inputs.size(), from + FAN_IN));
        File file = Site.must(() -> File.createTempFile("merge", null, Workspace.SCRATCH));
        try (SegmentWriter writer = new SegmentWriter(Site.write(file, false), order)) {
          writer.writeAll(new Merge(neighbours, comparator, new ArrayList<>()));
          fewer.add(new Segment(order, Site.path(file), 0, writer.endSegment(), null));
        }
        files.add(file);
      }
      spent.forEach(File::delete);
      spent = files;
      inputs = fewer;
    }
    return inputs.size() == 1 ? inputs.get(0) : new Merge(inputs, comparator, spent);
  }

  @Override
  boolean next() {
    if (size < 0) {
      size = 0;
      for (int input = 0; input < inputs.length; input++) {
        if (inputs[input].next()) heap[size++] = input;
      }
      for (int place = size / 2 - 1; place >= 0; place--) sink(place);
    } else if (size > 0) {
      if (!inputs[heap[0]].next()) heap[0] = heap[--size];
      sink(0);
    }
    if (size == 0) {
      spent.forEach(File::delete);
      return false;
    }
    Records least = inputs[heap[0]];
    data = least.data;
    start = least.start;
    keyLength = least.keyLength;
    valueLength = least.valueLength;
    count = least.count;
    return true;
  }

  private void sink(int place) {
    int input = heap[place];
    for (int child; (child = 2 * place + 1) < size; place = child) {
      if (child + 1 < size && before(heap[child + 1], heap[child])) child++;
      if (!before(heap[child], input)) break;
      heap[place] = heap[child];
    }
    heap[place] = input;
  }

  private boolean before(int a, int b) {
    int order = comparator.compare(inputs[a], inputs[b]);
    return order != 0 ? order < 0 : a < b;
  }
}
