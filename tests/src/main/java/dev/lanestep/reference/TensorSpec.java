package dev.lanestep.reference;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One parameter, as plain data.
 *
 * @param width the weights to a row; if above 1, the parameter has more than one dimension
 */
public record TensorSpec(
    String name, Precision precision, Storage storage, int rows, int width, Group group)
    implements Serializable {
  /** Where the weights and the gradient live. */
  public enum Storage {
    /** In arrays of their own. */
    ARRAY,
    /** In parts of one flat array. */
    SLICE,
    /** In a table, with a gradient for some rows only. */
    ROWS,
    /** In parts of a direct buffer, in the machine's byte order. */
    DIRECT,
    /** In parts of a direct buffer, in the other byte order. */
    SWAPPED,
    /** In parts of a buffer that wraps part of an array. */
    WRAPPED,
    /** In parts of a view of a byte array, at an odd address. */
    VIEW,
    /** In an array for each row. */
    MATRIX;

    /** Those that reach the optimizer as buffers. */
    public static List<Storage> buffers() {
      return List.of(DIRECT, SWAPPED, WRAPPED, VIEW);
    }

    /** Whether other memory lies on both sides. */
    public boolean isPart() {
      return this != ARRAY && this != ROWS && this != MATRIX;
    }
  }

  /**
   * What a parameter's group overrides; null leaves it to the optimizer.
   *
   * @param rateScale multiplies the optimizer's rate; 1 if the group has a rate of its own
   */
  public record Group(@Nullable RuleSpec rule, @Nullable Rate rate, double rateScale)
      implements Serializable {
    /** No group at all. */
    public static final Group NONE = new Group(null, null);

    /** A group that does not scale the optimizer's rate. */
    public Group(@Nullable RuleSpec rule, @Nullable Rate rate) {
      this(rule, rate, 1);
    }
  }

  /** The number of weights. */
  public int length() {
    return rows * width;
  }

  /** The parameter's shape. Where its storage allows, an even number of rows makes two matrices. */
  public List<Integer> shape() {
    if (storage == Storage.MATRIX) {
      return List.of(rows, rows == 0 ? 0 : width);
    } else if (storage != Storage.ROWS && width == 1) {
      return List.of(rows);
    }
    boolean two = storage != Storage.ROWS && rows > 2 && rows % 2 == 0;
    return two ? List.of(2, rows / 2, width) : List.of(rows, width);
  }

  /** A copy with another name. */
  public TensorSpec named(String value) {
    return new TensorSpec(value, precision, storage, rows, width, group);
  }

  /** A copy in another group. */
  public TensorSpec in(Group value) {
    return new TensorSpec(name, precision, storage, rows, width, value);
  }

  @Override
  public String toString() {
    String shape =
        storage == Storage.ROWS || width > 1 ? rows + " x " + width : String.valueOf(rows);
    String grouping = group.equals(Group.NONE) ? "" : " in " + group;
    return name + ": " + precision + " " + storage + " of " + shape + grouping;
  }
}
