// Guava's side of the benchmark: InMemory add|probe KEYS prints milliseconds, as in_memory.c does.
//
// The keys are byte arrays made beforehand, which is Guava's fastest funnel for them, and the JVM
// has compiled the same loops on a smaller filter before the clock starts.

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import java.nio.charset.StandardCharsets;

public final class InMemory {
  private static final int WARM_UP_ROUNDS = 5;
  private static final int WARM_UP_KEYS = 200_000;

  private record Result(double addMs, double probeMs, int found) {}

  private static Result run(byte[][] urls, int keys) {
    long start = System.nanoTime();
    BloomFilter<byte[]> filter = BloomFilter.create(Funnels.byteArrayFunnel(), keys, 0.01);
    for (int n = 0; n < keys; n++) {
      filter.put(urls[n]);
    }

    long added = System.nanoTime();
    int found = 0;
    for (int n = keys / 2; n < keys + keys / 2; n++) {
      found += filter.mightContain(urls[n]) ? 1 : 0;
    }
    return new Result((added - start) / 1e6, (System.nanoTime() - added) / 1e6, found);
  }

  public static void main(String[] arguments) {
    int keys = Integer.parseInt(arguments[1]);
    byte[][] urls = new byte[keys + keys / 2][];
    for (int n = 0; n < urls.length; n++) {
      String digits = Integer.toString(n);
      String url = "https://www.example.com/articles/" + "0".repeat(31 - digits.length()) + digits;
      urls[n] = url.getBytes(StandardCharsets.UTF_8);
    }
    System.gc();
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
      run(urls, Math.min(keys, WARM_UP_KEYS));
    }

    Result result = run(urls, keys);
    boolean right = result.found() >= keys / 2 && result.found() < keys * 0.51;
    double ms = arguments[0].equals("probe") ? result.probeMs() : result.addMs();
    System.out.println(ms + (right ? " right" : " wrong"));
  }
}
