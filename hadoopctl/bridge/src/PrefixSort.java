package godwit.bridge;

import java.util.function.IntBinaryOperator;

/**
 * Merge sort of items by a number kept beside each, which spares most comparisons a visit to the record.
 * The JDK sorts only objects by a comparator, and throws when a job's comparator is inconsistent.
 */
final class PrefixSort {
  private final long[] prefixes, heldPrefixes;
  private final int[] items, heldItems;
  private final IntBinaryOperator tieBreak;
  private final Attempt attempt = Attempt.current;

  PrefixSort(long[] prefixes, int[] items, IntBinaryOperator tieBreak) {
    this.prefixes = prefixes;
    this.items = items;
    this.tieBreak = tieBreak;
    heldPrefixes = new long[items.length / 2];
    heldItems = new int[items.length / 2];
  }

  void sort(int from, int to) {
    if (to - from < 2) return;
    int middle = (from + to) >>> 1;
    sort(from, middle);
    sort(middle, to);
    if (!inOrder(prefixes[middle - 1], items[middle - 1], middle)) merge(from, middle, to);
    attempt.activity++;
  }

  private boolean inOrder(long prefix, int item, int next) {
    return prefix != prefixes[next] ? prefix < prefixes[next] : tieBreak.applyAsInt(item, items[next]) <= 0;
  }

  private void merge(int from, int middle, int to) {
    int held = middle - from, left = 0, right = middle, place = from;
    System.arraycopy(prefixes, from, heldPrefixes, 0, held);
    System.arraycopy(items, from, heldItems, 0, held);
    for (; left < held; place++) {
      if (right == to || inOrder(heldPrefixes[left], heldItems[left], right)) {
        prefixes[place] = heldPrefixes[left];
        items[place] = heldItems[left++];
      } else {
        prefixes[place] = prefixes[right];
        items[place] = items[right++];
      }
    }
  }
}
