package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Form;
import java.util.Arrays;

/**
 * Arrays of one type in numbered slots, which one tensor after another borrows. They only grow, and
 * hold whatever their last user left.
 */
public final class Scratch {
  private static final int SLOTS = 8;

  private final ElementType type;
  private final Memory[] arrays = new Memory[SLOTS];
  private final Memory[] windows = new Memory[SLOTS];
  private final Memory[][] lists = new Memory[Form.MAX_OPERANDS][];
  private double[] numbers = {};

  public Scratch(ElementType type) {
    this.type = type;
    Arrays.fill(arrays, Memory.allocate(type, 0));
    Arrays.setAll(windows, slot -> windowOn(arrays[slot]));
    Arrays.setAll(lists, before -> new Memory[before + 1]);
  }

  /** Makes an array at least this long. */
  public void reserve(int slot, int length) {
    if (arrays[slot].length < length) {
      Memory array = Memory.allocate(type, length);
      windows[slot] = windowOn(array);
      arrays[slot] = array;
    }
  }

  public void reserveNumbers(int count) {
    if (numbers.length < count) {
      numbers = new double[count];
    }
  }

  public Memory array(int slot) {
    return arrays[slot];
  }

  /**
   * The same array, standing for the elements of a tensor from {@code at} on, until the next call.
   * That lets a short array be an operand beside long ones.
   */
  public Memory window(int slot, int at) {
    windows[slot].start = -at;
    return windows[slot];
  }

  /** Some operands and then one more, in a list that the next call may reuse. */
  public Memory[] after(Memory[] operands, Memory last) {
    Memory[] list = lists[operands.length];
    for (int i = 0; i < list.length; i++) {
      Memory operand = i < operands.length ? operands[i] : last;
      if (list[i] != operand) { // Under G1, storing a reference is not free.
        list[i] = operand;
      }
    }
    return list;
  }

  /** Doubles whatever the type, for results such as norms. */
  public double[] numbers() {
    return numbers;
  }

  private static Memory windowOn(Memory array) {
    return new ArrayMemory(Form.ARRAY, array.base, 0, array.length);
  }
}
