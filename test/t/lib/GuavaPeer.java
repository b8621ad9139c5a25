// Guava's side of guava.pl. It answers one request for each line of a file:
//
//   LAYOUT FILTER ADDED PROBED
//
// FILTER is writeTo's bytes in hex, or CAPACITY/FPP for a new filter. The keys are lists of the hex
// of their text, each with an x in front. The reply is the filter's bytes once it has the added
// keys, a t or f for each probed key, and approximateElementCount().

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;

public final class GuavaPeer {
  /** Skips the first character. The leading 1 keeps leading zeros. */
  private static byte[] unhex(String marked) {
    byte[] padded = new BigInteger("01" + marked.substring(1), 16).toByteArray();
    return java.util.Arrays.copyOfRange(padded, 1, padded.length);
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static <T> String answer(String[] request, Funnel<T> funnel, Function<byte[], T> parse)
      throws IOException {
    String[] parameters = request[1].split("/");
    BloomFilter<T> filter =
        parameters.length == 2
            ? BloomFilter.create(
                funnel, Long.parseLong(parameters[0]), Double.parseDouble(parameters[1]))
            : BloomFilter.readFrom(new ByteArrayInputStream(unhex("x" + request[1])), funnel);
    for (String key : request[2].split(",")) {
      filter.put(parse.apply(unhex(key)));
    }

    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    StringBuilder reply = new StringBuilder();
    filter.writeTo(bytes);
    for (byte b : bytes.toByteArray()) {
      reply.append(String.format("%02x", b));
    }
    reply.append(' ');
    for (String key : request[3].split(",")) {
      reply.append(filter.mightContain(parse.apply(unhex(key))) ? 't' : 'f');
    }
    return reply + " " + filter.approximateElementCount();
  }

  private static String answer(String[] request) throws IOException {
    switch (request[0]) {
      case "guava_string":
        return answer(request, Funnels.stringFunnel(StandardCharsets.UTF_8), GuavaPeer::text);
      case "guava_bytes":
        return answer(request, Funnels.byteArrayFunnel(), key -> key);
      case "guava_long":
        return answer(request, Funnels.longFunnel(), key -> Long.parseLong(text(key)));
      default:
        return answer(request, Funnels.integerFunnel(), key -> Integer.parseInt(text(key)));
    }
  }

  public static void main(String[] arguments) throws IOException {
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      System.out.println(answer(line.split(" ")));
    }
  }
}
