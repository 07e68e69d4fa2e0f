package dev.lanestep.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

class PrefetchTest {
  private static final class Ring implements Serializable {
    private static final long serialVersionUID = 1;

    final Ring next = this;
  }

  @Test
  void nullsCyclesAndClosedClassesAreReadInOrder() throws IOException {
    List<Object> kinds =
        Arrays.asList(null, new Ring().next, new Tuple2<>(null, List.of(1)), "a", new double[0]);
    List<Object> examples = IntStream.range(0, 70).mapToObj(i -> kinds.get(i % 5)).toList();
    Shard<Object> shard = Shard.of(examples.iterator());
    for (int i = 0; i < shard.size(); i++) {
      assertThat(shard.next(i)).isSameAs(shard.get(i));
    }
  }
}
