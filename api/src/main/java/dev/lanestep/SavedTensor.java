package dev.lanestep;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One tensor as the keys and sections of a checkpoint, which serve saving and loading alike. */
final class SavedTensor<A> {
  // The roles of its keys. Those of the moments follow.
  static final int RULE = 0;
  static final int STEP = 1;
  static final int FROZEN = 2;
  static final int WEIGHTS = 3;
  static final int ACCUMULATOR = 4;
  static final int ACCUMULATED_ROWS = 5;
  private static final List<String> FIXED_ROLES =
      List.of("rule", "step", "frozen", "weights", "accumulator", "accumulated_rows");
  private static final int FIRST_MOMENT = FIXED_ROLES.size();

  final Tensor<A> tensor;
  private final String escapedName;
  private final int firstKey;
  private final Dtype dtype;

  SavedTensor(Tensor<A> tensor, String escapedName, int firstKey) {
    this.tensor = tensor;
    this.escapedName = escapedName;
    this.firstKey = firstKey;
    dtype = Dtype.of(tensor.type);
  }

  int roles() {
    return FIRST_MOMENT + tensor.moments.size();
  }

  Key key(int role) {
    return new Key(firstKey + role, roleName(role), escapedName);
  }

  /** The number of the key with this role, or {@link Keys#UNKNOWN}. */
  int numberOf(String roleName) {
    for (int role = 0; role < roles(); role++) {
      if (roleName(role).equals(roleName)) {
        return firstKey + role;
      }
    }
    return Keys.UNKNOWN;
  }

  boolean isSparse() {
    return tensor instanceof RowTensor;
  }

  int tableRows() {
    return tensor.parameter.length() / tensor.width;
  }

  RowGradient<A> sparseSum() {
    return ((RowTensor<A>) tensor).accumulator();
  }

  /** Appends a row to the sparse accumulator. Weights stand in until its values are loaded. */
  void addRow(int row) {
    sparseSum().add(row, ((RowTensor<A>) tensor).table(), 0);
  }

  List<Section> weightsAndState() {
    List<Long> shape = shape(tableRows());
    Dtype stored = tensor.state instanceof Bfloat16State ? Dtype.BF16 : dtype;
    List<Section> sections = new ArrayList<>();
    sections.add(new Section(this, WEIGHTS, dtype, shape));
    for (int role = FIRST_MOMENT; role < roles(); role++) {
      sections.add(new Section(this, role, stored, shape));
    }
    return sections;
  }

  /** The accumulator, which if sparse has {@code rows} rows. It need not be allocated yet. */
  List<Section> accumulator(int rows) {
    Section sum = new Section(this, ACCUMULATOR, dtype, shape(rows));
    return isSparse()
        ? List.of(sum, new Section(this, ACCUMULATED_ROWS, Dtype.I32, List.of((long) rows)))
        : List.of(sum);
  }

  /** Where the piece of {@link Tensor#forEachPiece} that has this element starts. */
  int pieceStart(int element) {
    return element
        - element % tensor.width
        + Chunks.start(Chunks.containing(element % tensor.width));
  }

  /** Moves whole pieces of one role's array. Several threads may move different pieces at once. */
  void move(int role, Transfer transfer, int from, int to, Workspace workspace) throws IOException {
    switch (role) {
      case WEIGHTS -> moveWeights(transfer, from, to, workspace);
      case ACCUMULATOR -> {
        A sum = tensor instanceof DenseTensor<A> dense ? dense.accumulator() : sparseSum().values();
        transfer.move(dtype, sum, from, to - from);
      }
      case ACCUMULATED_ROWS -> moveRows(transfer, from, to);
      default -> moveMoment(role - FIRST_MOMENT, transfer, from, to);
    }
  }

  private void moveWeights(Transfer transfer, int from, int to, Workspace workspace)
      throws IOException {
    Slice<A> weights = tensor.weights;
    if (weights.array != null) {
      transfer.move(dtype, weights.array, weights.offset(from), to - from);
      return;
    }
    A tile = workspace.of(tensor.type).tile(Workspace.WEIGHT_TILE);
    tensor.forEachPiece(
        from,
        to,
        (at, length) -> {
          if (transfer.changesArrays()) {
            transfer.move(dtype, tile, 0, length);
            weights.write(tile, at, length);
          } else {
            transfer.move(dtype, weights.read(at, length, tile), 0, length);
          }
        });
  }

  private void moveMoment(int moment, Transfer transfer, int from, int to) throws IOException {
    if (!(tensor.state instanceof Bfloat16State compact)) {
      transfer.move(dtype, ((FullState<A>) tensor.state).moments[moment], from, to - from);
      return;
    }
    short[] bits = transfer.shortTile();
    tensor.forEachPiece(
        from,
        to,
        (at, length) -> {
          if (transfer.changesArrays()) {
            transfer.move(Dtype.BF16, bits, 0, length);
            compact.setBits(moment, at, length, bits);
          } else {
            compact.getBits(moment, at, length, bits);
            transfer.move(Dtype.BF16, bits, 0, length);
          }
        });
  }

  /** A load has added the rows already, from a reading that no checksum covered, so it compares. */
  private void moveRows(Transfer transfer, int from, int to) throws IOException {
    RowGradient<A> sum = sparseSum();
    int[] row = new int[1];
    for (int slot = from; slot < to; slot++) {
      row[0] = sum.rowOf(slot);
      transfer.move(Dtype.I32, row, 0, 1);
      if (row[0] != sum.rowOf(slot)) {
        throw SafetensorsReader.changed();
      }
    }
  }

  private String roleName(int role) {
    return role < FIRST_MOMENT
        ? FIXED_ROLES.get(role)
        : tensor.moments.get(role - FIRST_MOMENT).name();
  }

  private List<Long> shape(int rowsIfSparse) {
    return isSparse()
        ? List.of((long) rowsIfSparse, (long) tensor.width)
        : List.of((long) tensor.parameter.length());
  }
}
