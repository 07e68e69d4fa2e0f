package dev.lanestep.generator;

/**
 * How each kind of operand is reached. It is written out in every kernel, as a vector that passes
 * through a call is allocated unless the JIT chooses to inline that. Every condition is a constant
 * of the form. {@code $} is the operand, {@code #} the index, and {@code @} the value.
 */
final class Templates {
  /** What follows from the form alone. */
  static final String CONSTANTS =
      """
      boolean yields = (form & YIELDS) != 0, zeroes = (form & ZEROES) != 0;
      boolean clamps = (form & CLAMPS) != 0, rescales = (form & RESCALES) != 0;
      boolean flushes = (form & FLUSHES) != 0, oneOffset = (form & ONE_OFFSET) != 0;
      boolean inRows = kind(form, 0) == ROWS || kind(form, 1) == ROWS;
      boolean folded = kind(form, 2) == FOLDED, stateIsBfloat16 = folded || kind(form, 2) == PAIRED;
      """;

  /** Takes the condition under which the operand is there, and how many before it are. */
  static final String OPERAND_CONSTANTS =
      """
      int $Place = %s ? %s : MAX_OPERANDS;
      int $Kind = kind(form, $Place), $Sign = sign(form, $Place);
      float $Factor = $Sign == 0 ? 1 : -1;
      boolean $IsBfloat16 = $Kind == PAIRED || $Kind == FOLDED;
      """;

  /**
   * Takes the condition under which the operand is there, its base, and its offset. With the test
   * for null in the loop, C2 would leave the checks of bounds there too.
   */
  static final String OPEN =
      """
      Object $Base = %1$s ? java.util.Objects.requireNonNull(%2$s) : null;
      int $At = oneOffset ? firstAt : %1$s ? %3$s : 0;
      float[] $ = $Kind == ARRAY ? (float[]) $Base : null;
      float $Threshold = flushes && %1$s && $Place >= 2 ? (float) adjustments.thresholds()[$Place - 2] : 0;
      """;

  static final String OPEN_OTHER_KINDS =
      """
      FloatBuffer $Buffer = $Kind == NATIVE ? (FloatBuffer) ((NativeView) $Base).elements() : null;
      Object $Bytes = $Kind == NATIVE ? ((NativeView) $Base).bytes() : null;
      float[][] $Rows = $Kind == ROWS ? (float[][]) $Base : null;
      int $Here = $At;
      if ($Kind == ROWS) {
        rowWidth = $Rows[0].length;
        rowIndex = $At / rowWidth;
        inRowAt = $At - rowIndex * rowWidth;
      }
      """;

  static final String ARRAY_LOAD = "@ = $[$At + #];";
  static final String ARRAY_STORE = "$[$At + #] = @;";

  static final String ELEMENT_LOAD =
      """
      if ($IsBfloat16) {
        @ = Bfloat16.widen(words[wordAt + #], $Place == 2 ? shift : 16);
      } else if ($Kind == NATIVE) {
        @ = $Buffer.get($Here + #);
      } else {
        @ = $[$Here + #];
      }
      """;

  static final String ELEMENT_STORE =
      """
      if ($IsBfloat16) {
        words[wordAt + #] = Bfloat16.narrow(words[wordAt + #], $Place == 2 ? shift : 16, @,
            noiseKey + (stateAt + done + #) * Bfloat16.NOISE_STRIDE);
      } else if ($Kind == NATIVE) {
        $Buffer.put($Here + #, @);
      } else {
        $[$Here + #] = @;
      }
      """;

  /** C2 lifts the checks of native bounds out of the loop only if the index is widened alone. */
  static final String VECTOR_LOAD =
      """
      if ($IsBfloat16) {
        @ = ($Place == 2 ? high : low).reinterpretAsFloats();
      } else if ($Kind == NATIVE) {
        @ = TYPE.cast((FloatVector) Native.LOAD.invokeExact($Bytes, (long) $Here * Float.BYTES + (long) # * Float.BYTES));
      } else {
        @ = FloatVector.fromArray(SPECIES, $, $Here + #);
      }
      """;

  static final String VECTOR_STORE =
      """
      if ($IsBfloat16) {
        high = $Place == 2 ? @.reinterpretAsInts() : high;
        low = $Place == 2 ? low : @.reinterpretAsInts();
      } else if ($Kind == NATIVE) {
        Native.STORE.invokeExact(@, $Bytes, (long) $Here * Float.BYTES + (long) # * Float.BYTES);
      } else {
        @.intoArray($, $Here + #);
      }
      """;

  /** Comes before the operands. Two that have rows are at the same place in them. */
  static final String OPEN_ROWS = "int rowWidth = 0, rowIndex = 0, inRowAt = 0, done = 0;";

  /** Comes after them. State in bfloat16 is the first array of state, or the first two. */
  static final String OPEN_BFLOAT16 =
      """
      int[] words = stateIsBfloat16 ? (int[]) state[0].base : null;
      int noiseKey = stateIsBfloat16 ? state[0].noiseKey(adjustments.step()) : 0;
      int firstWord = stateIsBfloat16 ? state[0].start : 0, wordAt = 0, shift = 0;
      """;

  /** Stands in for the locals of {@link #VECTORS} in any other loop, which has no bfloat16. */
  static final String NO_BFLOAT16 = "IntVector high = null, low = null;";

  /** Takes {@link #ENTER} for each operand, and what to do with each row or fold. */
  static final String STRETCHES =
      """
      int tails = 0;
      do {
        int count = inRows ? Math.min(length - done, rowWidth - inRowAt) : length - done;
        wordAt = firstWord + (folded ? Bfloat16.foldedWord(stateAt + done) : stateAt + done);
        if (folded) {
          shift = Bfloat16.foldedShift(stateAt + done);
          count = Math.min(count, Bfloat16.untilFold(stateAt + done));
        }
        %s
        int bound = count & -LANES;
        tails |= count - bound;
        %s
        done += count;
        inRowAt += count;
        if (inRows && (!folded || inRowAt == rowWidth)) {
          rowIndex++;
          inRowAt = 0;
        }
      } while ((inRows || folded) && done < length);
      """;

  static final String ENTER =
      "if ($Kind == ROWS) { $ = $Rows[rowIndex]; $Here = inRowAt; } else { $Here = $At + done; }";

  /** Takes the body, and whether state is in the high halves of its ints, and in the low ones. */
  static final String VECTORS =
      """
      for (int i = 0; i < bound; i += LANES) {
        IntVector word = null, high = null, low = null;
        if (stateIsBfloat16) {
          word = IntVector.fromArray(Ints.SPECIES, words, wordAt + i);
          low = word.lanewise(VectorOperators.LSHL, 16);
          high = %2$s ? word.and(Bfloat16.HIGH) : low;
        }
        %1$s
        if (stateIsBfloat16) {
          IntVector noise = IntVector.fromArray(Ints.SPECIES, Ints.LANE_NOISE, 0)
              .add(noiseKey + (stateAt + done + i) * Bfloat16.NOISE_STRIDE);
          low = %3$s
              ? (%2$s ? low : high).add(noise.and(~Bfloat16.HIGH)).lanewise(VectorOperators.LSHR, 16)
              : word.and(~Bfloat16.HIGH);
          high = %2$s ? high.add(noise.lanewise(VectorOperators.LSHR, 16)) : word;
          high.and(Bfloat16.HIGH).or(low).intoArray(words, wordAt + i);
        }
      }
      """;

  /** Scalar, as masked lanes are slow without AVX-512. */
  static final String TAIL = "for (int i = bound; i < count; i++) %s";

  private Templates() {}
}
