package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Replays the runs of PyTorch's optimizers that tests/pytorch/record.py recorded. */
class PyTorchTest {
  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE", "FLOAT_ROWS", "DOUBLE_ROWS"})
  void weightsAndStateFollowPyTorch(Storage storage) throws IOException {
    Recording recording = new Recording("pytorch.jsonl");
    assertThat(recording.runs)
        .filteredOn(run -> run.get("precision").asText().equals(storage.whole().name()))
        .filteredOn(run -> run.get("sparse").asBoolean() == storage.isRows())
        .hasSizeGreaterThanOrEqualTo(storage.isRows() ? 11 : 62)
        .allSatisfy(run -> recording.replay(run, storage));
  }
}
