#include "server/rpc/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <random>

#include "core/error.h"
#include "core/hash.h"
#include "storage/files.h"
#include "wire/join_file.h"

namespace kiln {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error("OpenSSL could not make a certificate");
}

template <class Object>
std::unique_ptr<Object, void (*)(Object*)> own(Object* object, void (*free)(Object*)) {
  require(object != nullptr);
  return {object, free};
}

// It is valid at any date, since joiners pin it and their clocks may be wrong.
std::string make_key_and_certificate() {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = own(X509_new(), X509_free);
  X509* signing = certificate.get();
  X509_NAME* name = X509_get_subject_name(signing);
  const std::string names = fmt::format("DNS:{},DNS:localhost,IP:127.0.0.1", kCertificateName);
  const auto alternatives =
      own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str()), X509_EXTENSION_free);
  const auto* common_name = reinterpret_cast<const unsigned char*>(kCertificateName);
  // Browsers refuse a second certificate with the issuer and serial number of one that they know.
  const int64_t serial = int64_t{std::random_device()()} + 1;
  require(X509_set_version(signing, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(signing), serial) == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notBefore(signing), "19700101000000Z") == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notAfter(signing), "99991231235959Z") == 1 &&
          X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_ASC, common_name, -1, -1, 0) == 1 &&
          X509_set_issuer_name(signing, name) == 1 && X509_set_pubkey(signing, key.get()) == 1 &&
          X509_add_ext(signing, alternatives.get(), -1) == 1 && X509_sign(signing, key.get(), EVP_sha256()) > 0);

  const auto text = own(BIO_new(BIO_s_mem()), BIO_free_all);
  require(PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1 &&
          PEM_write_bio_X509(text.get(), signing) == 1);
  std::string pem(BIO_ctrl_pending(text.get()), '\0');
  require(BIO_read(text.get(), pem.data(), static_cast<int>(pem.size())) == std::ssize(pem));
  return pem;
}

}  // namespace

void ensure_certificate(const std::filesystem::path& file) {
  if (std::filesystem::exists(file)) return;
  create_private_folder(file.parent_path(), Durability::kSurvivesPowerLoss);
  write_private_file(file, make_key_and_certificate(), Durability::kSurvivesPowerLoss);
}

std::string certificate_fingerprint(const std::filesystem::path& file) {
  const std::unique_ptr<BIO, void (*)(BIO*)> text(BIO_new_file(file.c_str(), "r"), BIO_free_all);
  X509* read = text ? PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr) : nullptr;
  if (read == nullptr) throw InputError("{}: cannot read a PEM certificate from it", file.string());
  Hash digest;
  require(X509_digest(own(read, X509_free).get(), EVP_sha256(), digest.digest.data(), nullptr) == 1);
  return digest.hex();
}

}  // namespace kiln
