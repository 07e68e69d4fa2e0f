package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Replays the runs of Optax's optimizers that tests/optax/record.py recorded. */
class OptaxTest {
  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void weightsAndStateFollowOptax(Storage storage) throws IOException {
    Recording recording = new Recording("optax.jsonl");
    assertThat(recording.runs)
        .hasSizeGreaterThanOrEqualTo(3)
        .allSatisfy(run -> recording.replay(run, storage));
  }
}
