package dev.lanestep.generator;

/**
 * How each kind of operand is reached. It is written out in every kernel, as a vector that passes
 * through a call is allocated unless the JIT chooses to inline that. Every condition is a constant
 * of the form. {@code $} is the operand, {@code #} the index, and {@code @} the value.
 */
final class Templates {
  /** Takes the condition under which the operand is there, its base, and its offset. */
  static final String OPEN =
      """
      int $Place = %1$s ? place++ : MAX_OPERANDS;
      int $Kind = kind(form, $Place), $Sign = sign(form, $Place);
      Object $Base = %1$s ? %2$s : null;
      int $At = (form & ONE_OFFSET) != 0 ? firstAt : %1$s ? %3$s : 0;
      float[] $ = $Kind == ARRAY ? (float[]) $Base : null;
      float $Threshold = flushes && %1$s && $Place >= 2 ? (float) adjustments.thresholds()[$Place - 2] : 0;
      """;

  static final String OPEN_OTHER_KINDS =
      """
      FloatBuffer $Buffer = $Kind == NATIVE ? (FloatBuffer) ((NativeView) $Base).elements() : null;
      Object $Bytes = $Kind == NATIVE ? ((NativeView) $Base).bytes() : null;
      float[][] $Rows = $Kind == ROWS ? (float[][]) $Base : null;
      boolean $IsBfloat16 = $Kind == PAIRED || $Kind == FOLDED;
      int $Row = 0;
      if ($Kind == ROWS) {
        $Row = $At / $Rows[0].length;
        $At -= $Row * $Rows[0].length;
      }
      """;

  static final String ARRAY_LOAD = "@ = $[$At + #];";
  static final String ARRAY_STORE = "$[$At + #] = @;";

  static final String ELEMENT_LOAD =
      """
      if ($IsBfloat16) {
        @ = Bfloat16.widen(words[wordAt + #], $Place == 2 ? shift : 16);
      } else if ($Kind == NATIVE) {
        @ = $Buffer.get($At + #);
      } else {
        @ = $[$At + #];
      }
      """;

  static final String ELEMENT_STORE =
      """
      if ($IsBfloat16) {
        words[wordAt + #] = Bfloat16.narrow(words[wordAt + #], $Place == 2 ? shift : 16, @,
            noiseKey + (stateAt + #) * Bfloat16.NOISE_STRIDE);
      } else if ($Kind == NATIVE) {
        $Buffer.put($At + #, @);
      } else {
        $[$At + #] = @;
      }
      """;

  static final String VECTOR_LOAD =
      """
      if ($IsBfloat16) {
        @ = ($Place == 2 ? high : low).reinterpretAsFloats();
      } else if ($Kind == NATIVE) {
        @ = (FloatVector) Native.LOAD.invokeExact($Bytes, (long) ($At + #) * Float.BYTES);
      } else {
        @ = FloatVector.fromArray(SPECIES, $, $At + #);
      }
      """;

  static final String VECTOR_STORE =
      """
      if ($IsBfloat16) {
        high = $Place == 2 ? @.reinterpretAsInts() : high;
        low = $Place == 2 ? low : @.reinterpretAsInts();
      } else if ($Kind == NATIVE) {
        Native.STORE.invokeExact(@, $Bytes, (long) ($At + #) * Float.BYTES);
      } else {
        @.intoArray($, $At + #);
      }
      """;

  /** The locals for bfloat16 state, which is the first array of state or the first two. */
  static final String OPEN_BFLOAT16 =
      """
      boolean paired = kind(form, 2) == PAIRED, folded = kind(form, 2) == FOLDED;
      boolean stateIsBfloat16 = paired || folded;
      int[] words = stateIsBfloat16 ? (int[]) state[0].base : null;
      int noiseKey = stateIsBfloat16 ? state[0].noiseKey(adjustments.step()) : 0;
      int wordAt = 0, shift = 0;
      boolean hasStretches = kind(form, 0) == ROWS || kind(form, 1) == ROWS || folded;
      """;

  /** Stands in for the locals of {@link #ELEMENTWISE} in any other loop, which has no bfloat16. */
  static final String NO_BFLOAT16 = "IntVector high = null, low = null;";

  /**
   * Whole vectors and then the tail, as masked lanes are slow without AVX-512; and all that for
   * each row or fold. It takes what enters a row, the two bodies, and what leaves a row.
   */
  static final String ELEMENTWISE =
      """
      do {
        int count = length;
        wordAt = folded ? Bfloat16.foldedWord(stateAt) : stateAt;
        if (folded) {
          shift = Bfloat16.foldedShift(stateAt);
          count = Math.min(count, Bfloat16.untilFold(stateAt));
        }
        %s
        int bound = count & -LANES;
        for (int i = 0; i < bound; i += LANES) {
          IntVector word = null, high = null, low = null;
          if (stateIsBfloat16) {
            word = IntVector.fromArray(Ints.SPECIES, words, wordAt + i);
            high = (folded ? word.lanewise(VectorOperators.LSHL, shift) : word).and(Bfloat16.HIGH);
            low = folded ? high : word.lanewise(VectorOperators.LSHL, 16);
          }
          %s
          if (stateIsBfloat16) {
            IntVector noise = IntVector.fromArray(Ints.SPECIES, Ints.LANE_NOISE, 0)
                .add(noiseKey + (stateAt + i) * Bfloat16.NOISE_STRIDE);
            IntVector own = folded ? noise.lanewise(VectorOperators.LSHL, shift) : noise;
            high = high.add(own.lanewise(VectorOperators.LSHR, 16)).and(Bfloat16.HIGH);
            word = folded
                ? high.lanewise(VectorOperators.LSHR, shift).or(word.and(~(Bfloat16.HIGH >>> shift)))
                : high.or(low.add(noise.and(~Bfloat16.HIGH)).lanewise(VectorOperators.LSHR, 16));
            word.intoArray(words, wordAt + i);
          }
        }
        for (int i = bound; i < count; i++) %s
        %s
        stateAt += count;
        length -= count;
      } while (hasStretches && length > 0);
      """;

  static final String ENTER_ROW =
      "if ($Kind == ROWS) { $ = $Rows[$Row]; count = Math.min(count, $.length - $At); }";
  static final String LEAVE_ROW =
      "$At += count; if ($Kind == ROWS && $At == $.length) { $Row++; $At = 0; }";

  private Templates() {}
}
