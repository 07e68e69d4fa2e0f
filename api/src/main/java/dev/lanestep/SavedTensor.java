package dev.lanestep;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One tensor as the sections of a checkpoint, which serve saving and loading alike. */
final class SavedTensor<A> {
  private static final int ROWS_AT_ONCE = 1024;
  private static final List<String> FIXED_ROLES =
      List.of(
          Keys.RULE, Keys.STEP, Keys.FROZEN, Keys.WEIGHTS, Keys.ACCUMULATOR, Keys.ACCUMULATED_ROWS);

  /** Takes the rows of a sparse accumulator as they pass. */
  interface RowVisitor {
    void visit(int row) throws IOException;
  }

  final Tensor<A> tensor;
  final String escapedName;
  private final Dtype dtype;
  private final List<Long> shape;

  SavedTensor(Tensor<A> tensor) {
    this.tensor = tensor;
    escapedName = Keys.escape(tensor.parameter.name());
    dtype = Dtype.of(tensor.type);
    shape = isSparse() ? rowsShape(tableRows()) : List.of((long) tensor.parameter.length());
  }

  String key(String role) {
    return Keys.of(role, escapedName);
  }

  boolean hasRole(String role) {
    return FIXED_ROLES.contains(role)
        || tensor.moments.stream().anyMatch(moment -> moment.name().equals(role));
  }

  boolean isSparse() {
    return tensor instanceof RowTensor;
  }

  int tableRows() {
    return tensor.parameter.length() / tensor.width;
  }

  List<Section> weightsAndState(Workspace workspace) {
    List<Section> sections = new ArrayList<>();
    sections.add(new Section(key(Keys.WEIGHTS), dtype, shape, t -> moveWeights(t, workspace)));
    for (int moment = 0; moment < tensor.moments.size(); moment++) {
      sections.add(moment(moment, workspace));
    }
    return sections;
  }

  /** The accumulator, which if sparse has {@code rows} rows. It need not be allocated yet. */
  List<Section> accumulator(int rows) {
    String key = key(Keys.ACCUMULATOR);
    if (tensor instanceof DenseTensor<A> dense) {
      int length = tensor.parameter.length();
      return List.of(
          new Section(
              key, dtype, shape, transfer -> transfer.move(dtype, dense.accumulator(), 0, length)));
    }
    return List.of(
        new Section(
            key,
            dtype,
            rowsShape(rows),
            transfer -> transfer.move(dtype, sparseSum().values(), 0, rows * tensor.width)),
        new Section(
            key(Keys.ACCUMULATED_ROWS),
            Dtype.I32,
            List.of((long) rows),
            transfer -> moveRows(transfer, rows, row -> {})));
  }

  RowGradient<A> sparseSum() {
    return ((RowTensor<A>) tensor).accumulator();
  }

  /** Reads all of {@code input} as rows. */
  void readRows(FileInput input, int rows, RowVisitor visitor) throws IOException {
    moveRows(input, rows, visitor);
    input.finish();
  }

  /** Writes the sparse accumulator's rows, or reads rows without keeping them. */
  private void moveRows(Transfer transfer, int rows, RowVisitor visitor) throws IOException {
    int[] block = new int[Math.min(rows, ROWS_AT_ONCE)];
    for (int left = rows; left > 0; left -= block.length) {
      int count = Math.min(left, block.length);
      if (!transfer.changesArrays()) {
        for (int i = 0; i < count; i++) {
          block[i] = sparseSum().rowOf(rows - left + i);
        }
      }
      transfer.move(Dtype.I32, block, 0, count);
      for (int i = 0; i < count; i++) {
        visitor.visit(block[i]);
      }
    }
  }

  /** Gives the sparse accumulator these rows in this order, ready to take their values. */
  void restoreRows(FileInput input, int rows) throws IOException {
    RowGradient<A> sum = sparseSum();
    sum.clear();
    // The weights stand in for the values, which are about to be overwritten.
    readRows(input, rows, row -> sum.add(row, ((RowTensor<A>) tensor).table(), 0));
  }

  private void moveWeights(Transfer transfer, Workspace workspace) throws IOException {
    Slice<A> weights = tensor.weights;
    if (weights.array != null) {
      transfer.move(dtype, weights.array, weights.offset(0), weights.length);
      return;
    }
    tensor.forEachPiece(
        (at, length) -> {
          A opened = weights.open(at, length, workspace, Workspace.WEIGHT_TILE);
          transfer.move(dtype, opened, 0, length);
          if (transfer.changesArrays()) {
            weights.close(opened, at, length);
          }
        });
  }

  private Section moment(int moment, Workspace workspace) {
    State<A> state = tensor.state;
    Dtype stored = state instanceof Bfloat16State ? Dtype.BF16 : dtype;
    Section.Elements elements =
        transfer ->
            tensor.forEachPiece(
                (at, length) -> {
                  A[] opened = state.open(at, length, workspace);
                  transfer.move(stored, opened[moment], state.offset(at), length);
                  if (transfer.changesArrays()) {
                    state.close(opened, at, length, 0); // Exact values round to themselves.
                  }
                });
    return new Section(key(tensor.moments.get(moment).name()), stored, shape, elements);
  }

  private List<Long> rowsShape(int rows) {
    return List.of((long) rows, (long) tensor.width);
  }
}
