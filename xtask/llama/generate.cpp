// Times a model's prompt and its generation, and writes the text and the logits.
//
// generate MODEL GPU_LAYERS THREADS PROMPT_TOKENS NEW_TOKENS ROUNDS LOGITS_FILE
//
// It prints the text that answers a question, then the best rates in tokens a second. The logits
// are those after each token of a fixed passage, first as one batch and then token by token.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "llama.h"

static const std::string QUESTION =
    "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n";
static const std::string PASSAGE =
    "A compiler reads a program, checks it, and writes another that a machine can run. ";

static std::vector<llama_token> tokenize(const llama_vocab *vocab, const std::string &text) {
    std::vector<llama_token> tokens(text.size());
    tokens.resize(llama_tokenize(vocab, text.data(), text.size(), tokens.data(), tokens.size(), false, true));
    return tokens;
}

// Gives the logits after the last token.
static const float *decode(llama_context *context, llama_token *tokens, int count) {
    if (llama_decode(context, llama_batch_get_one(tokens, count))) exit(1);
    return llama_get_logits_ith(context, -1);
}

template <typename Work> static double rate(int tokens, Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return tokens / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int count, char **arguments) {
    if (count != 8) return 2;
    int prompt_tokens = atoi(arguments[4]), new_tokens = atoi(arguments[5]), rounds = atoi(arguments[6]);
    llama_log_set([](ggml_log_level level, const char *text, void *) {
        if (level == GGML_LOG_LEVEL_ERROR) fputs(text, stderr);
    }, nullptr);
    llama_backend_init();
    auto model_options = llama_model_default_params();
    ggml_backend_dev_t devices[] = {ggml_backend_dev_by_name("Vulkan0"), nullptr};
    model_options.n_gpu_layers = atoi(arguments[2]);
    if (model_options.n_gpu_layers == 0) devices[0] = nullptr;
    else if (!devices[0]) return fputs("there is no Vulkan device\n", stderr), 1;
    model_options.devices = devices;
    llama_model *model = llama_model_load_from_file(arguments[1], model_options);
    if (!model) return 1;
    auto options = llama_context_default_params();
    options.n_ctx = 512;
    options.n_threads = options.n_threads_batch = atoi(arguments[3]);
    llama_context *context = llama_init_from_model(model, options);
    const llama_vocab *vocab = llama_model_get_vocab(model);
    int words = llama_vocab_n_tokens(vocab);
    auto forget = [&] { llama_memory_clear(llama_get_memory(context), false); };

    auto question = tokenize(vocab, QUESTION);
    const float *logits = decode(context, question.data(), question.size());
    for (int made = 0; made < new_tokens; made++) {
        llama_token best = std::max_element(logits, logits + words) - logits;
        if (llama_vocab_is_eog(vocab, best)) break;
        char piece[256];
        fwrite(piece, 1, llama_token_to_piece(vocab, best, piece, sizeof piece, 0, false), stdout);
        logits = decode(context, &best, 1);
    }

    std::string text;
    while (int(text.size()) < 8 * (prompt_tokens + new_tokens)) text += PASSAGE;
    auto passage = tokenize(vocab, text);
    FILE *file = fopen(arguments[7], "wb");
    double prompt_rate = 0, generation_rate = 0;
    for (int round = 0; round < rounds; round++) {
        std::vector<float> all;
        auto keep = [&](const float *row) { all.insert(all.end(), row, row + words); };
        forget();
        prompt_rate = std::max(prompt_rate, rate(prompt_tokens, [&] {
            keep(decode(context, passage.data(), prompt_tokens));
        }));
        forget();
        generation_rate = std::max(generation_rate, rate(new_tokens, [&] {
            for (int at = 0; at < new_tokens; at++) keep(decode(context, &passage[at], 1));
        }));
        if (round == 0) fwrite(all.data(), sizeof(float), all.size(), file);
    }
    fclose(file);
    printf("\n%f %f\n", prompt_rate, generation_rate);
    llama_free(context);
    llama_model_free(model);
}
