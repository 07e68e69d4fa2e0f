package dev.lanestep.bench.results;

import static dev.lanestep.bench.contender.Entrant.ADAMW;
import static dev.lanestep.bench.contender.Entrant.AFTER_ZEROS;
import static dev.lanestep.bench.contender.Entrant.AVERAGED;
import static dev.lanestep.bench.contender.Entrant.BFLOAT16;
import static dev.lanestep.bench.contender.Entrant.BIG_ENDIAN;
import static dev.lanestep.bench.contender.Entrant.BUFFERS;
import static dev.lanestep.bench.contender.Entrant.CEILING;
import static dev.lanestep.bench.contender.Entrant.CLIP_VALUE;
import static dev.lanestep.bench.contender.Entrant.GROUPS;
import static dev.lanestep.bench.contender.Entrant.INT8;
import static dev.lanestep.bench.contender.Entrant.LANESTEP;
import static dev.lanestep.bench.contender.Entrant.LOOP;
import static dev.lanestep.bench.contender.Entrant.PYTORCH;
import static dev.lanestep.bench.contender.Entrant.ROWS64;
import static dev.lanestep.bench.contender.Entrant.ROWS8;
import static dev.lanestep.bench.contender.Entrant.SLICES;
import static dev.lanestep.bench.contender.Entrant.TRAINER;
import static dev.lanestep.bench.contender.Entrant.TRAINER_LOOP;
import static dev.lanestep.bench.contender.Entrant.UPDATER;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.contender.Trainer;
import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.timing.Cliffs;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Match;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A part of the data file, which can be measured by itself. */
public enum Section {
  /** Each rule's bare step in cache. A JVM starts with one rule alone, the next with another. */
  RULES(20),
  /** The whole step beside PyTorch's and the memory ceiling. */
  WHOLE(1),
  /** Each rule's bare step, doubles and sparse rows, beside PyTorch. */
  PEERS(1),
  /** The checked step, accumulation and small tensors. */
  STEPS(2),
  STORAGE(2),
  SCALAR(3),
  /** Beside a trainer whose own vectors have another width. */
  WIDTHS(3),
  CLIFFS(3);

  private static final List<String> RULE_NAMES =
      Arrays.stream(Algorithm.values())
          .filter(Algorithm::isElementwise)
          .map(rule -> rule.name().toLowerCase(Locale.ROOT))
          .toList();

  private final int jvms;

  Section(int jvms) {
    this.jvms = jvms;
  }

  /** Matches that are warmed up together, and the setting that their figures are filed under. */
  private record Heat(String setting, List<Match> matches) {
    @SafeVarargs
    Heat(String setting, List<Match>... parts) {
      this(setting, Arrays.stream(parts).flatMap(List::stream).toList());
    }
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Measures in new JVMs like {@code plain}, leaving out models of more than so many weights. */
  public List<Figure> measure(Jvm plain, int maxJvms, long maxWeights)
      throws IOException, InterruptedException {
    Jvm jvm = this == SCALAR ? plain : plain.withVectors();
    List<Figure> figures = new ArrayList<>();
    for (int index = 0; index < Math.min(jvms, maxJvms); index++) {
      if (this == CLIFFS) {
        Cliffs.Result result = new Cliffs((int) Math.min(1_000_003, maxWeights)).runIn(jvm);
        result.readings().forEach(each -> figures.add(Figure.of(id(), result.machine(), each)));
      } else {
        figures.addAll(run(jvm, "", heats(index), maxWeights));
      }
      if (this == WIDTHS) {
        Jvm matched = jvm.with("-Dlanestep.vectorBits=" + Trainer.BITS);
        figures.addAll(run(matched, ", with vectorBits", heats(index), maxWeights));
      }
    }
    return Figure.merge(figures, false);
  }

  private List<Figure> run(Jvm jvm, String note, List<Heat> heats, long maxWeights)
      throws IOException, InterruptedException {
    List<List<Match>> matches =
        heats.stream()
            .map(h -> h.matches.stream().filter(m -> m.scenario().weights() <= maxWeights).toList())
            .toList();
    Contest contest =
        this == WHOLE || this == PEERS
            ? new Contest(matches, 3, 5, 4000, 1500)
            : new Contest(matches, 5, 5, 400, this == RULES ? 1000 : 1500);
    Contest.Result result = contest.runIn(jvm);
    List<Figure> figures = new ArrayList<>();
    for (int i = 0; i < heats.size(); i++) {
      figures.addAll(
          Figure.of(id(), heats.get(i).setting + note, result.machine(), result.heats().get(i)));
    }
    return figures;
  }

  private List<Heat> heats(int jvm) {
    String everyRule = String.join(",", RULE_NAMES);
    List<Match> trainer = matches("bare/sgd/30016/1", TRAINER, TRAINER_LOOP);
    return switch (this) {
      case RULES -> {
        String first = RULE_NAMES.get(jvm % RULE_NAMES.size());
        yield List.of(
            new Heat("alone", matches("bare/" + first + "/30011/1", LANESTEP, UPDATER, LOOP)),
            new Heat("", matches("bare/" + everyRule + "/30011/1,2", LANESTEP, UPDATER, LOOP)));
      }
      case WHOLE ->
          List.of(
              new Heat(
                  "",
                  matches(
                      "whole/adamw/30011,262144,1000003,4000037,resnet50,gpt2/1,2",
                      LANESTEP,
                      BFLOAT16,
                      INT8,
                      PYTORCH,
                      CEILING)));
      case PEERS ->
          List.of(
              new Heat(
                  "",
                  matches("bare/" + everyRule + "/30011/1", LANESTEP, PYTORCH),
                  matches("bare/adamw/400x777,3000x96/1", LANESTEP, PYTORCH),
                  matches(
                      "bare/adafactor/128by512,768by768,4096by4096,400x21by37/1,2",
                      LANESTEP,
                      PYTORCH),
                  matches("double/adamw/15005/1", LANESTEP, PYTORCH),
                  matches("sparse/sgd,adagrad,adam/100000/1", LANESTEP, PYTORCH)));
      case STEPS ->
          List.of(
              new Heat(
                  "",
                  matches("checked/momentum,adamw/30011,8000009/1,2", LANESTEP, LOOP),
                  matches("checked/adamw/30011/1", LANESTEP, AFTER_ZEROS),
                  matches("checked/adamw/30011,8000009/1", LANESTEP, AVERAGED),
                  matches("checked/lamb/30011,8000009,400x777/1", LANESTEP, ADAMW),
                  matches("checked/schedule_free/30011,8000009/1", LANESTEP, ADAMW),
                  matches("accumulate4/adamw/30011,8000009/1,2", LANESTEP, LOOP),
                  matches("bare/adamw/400x777,3000x96/1,2", LANESTEP, GROUPS, LOOP),
                  matches("bare,checked/adamw/16,100x16/1", LANESTEP, UPDATER, LOOP)));
      case STORAGE ->
          List.of(
              new Heat(
                  "",
                  matches("bare/adamw/30016,8000000/1,2", LANESTEP, BUFFERS, SLICES, ROWS64, ROWS8),
                  matches("bare/adamw/30011/1", LANESTEP, BIG_ENDIAN, CLIP_VALUE)));
      case SCALAR ->
          List.of(
              new Heat(
                  "",
                  matches(
                      "bare/momentum,adamw/30011/1,2",
                      LANESTEP,
                      SLICES,
                      CLIP_VALUE,
                      BUFFERS,
                      BFLOAT16,
                      INT8,
                      LOOP)));
      case WIDTHS ->
          List.of(
              new Heat("trainer alone", trainer),
              new Heat("both", trainer, matches("bare/adamw/30011/1", LANESTEP, SLICES, LOOP)));
      case CLIFFS -> List.of();
    };
  }

  /** Every scenario of a pattern such as {@code bare/sgd,adam/4096/1,2}. */
  private static List<Match> matches(String pattern, Entrant... entrants) {
    Stream<String> ids = Stream.of("");
    for (String part : pattern.split("/", -1)) {
      ids = ids.flatMap(id -> Stream.of(part.split(",", -1)).map(choice -> id + "/" + choice));
    }
    return ids.map(id -> Scenario.parse(id.substring(1)))
        .map(each -> new Match(each, Stream.of(entrants).filter(e -> e.enters(each)).toList()))
        .toList();
  }
}
