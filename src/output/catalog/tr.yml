hard-sleep.title: Sabit bekleme
hard-sleep.suggestion: Sabit bir bekleme, beklenen işle yarışır. Geniş bir süre sınırıyla koşulun kendisini bekleyin.
unseeded-random.title: Tohumsuz rastgelelik
unseeded-random.suggestion: Her çalıştırma farklı değerler alır ve bir hata yeniden üretilemez. Sabit bir tohum ya da sabit değerler kullanın.
brittle-selector.title: Öğe konumuna göre seçiliyor
brittle-selector.suggestion: Sayfa başka bir sırayla oluşturulunca konum kayar. Role, etikete ya da test kimliğine göre seçin.
over-mock.title: Tek testte çok fazla sahte nesne
over-mock.suggestion: Bu kadar çok sahte nesne, testi çağrıların sırasına ve biçimine bağlar. Daha küçük bir birimi test edin ya da tek bir sahte kullanın.
time-dependency.title: Gerçek saate bağlı doğrulama
time-dependency.suggestion: Yavaş bir makine ya da ilerleyen saat sonucu değiştirir. Saati dışarıdan verin ya da dondurun.

verdict.flaky: kararsız
verdict.real_failure: gerçek hata
verdict.transient: yinelenmedi
verdict.inconclusive: sonuçsuz
summary.early_exit: kararsız, {planned} denemenin {runs} tanesinden sonra erken durduruldu
summary.flaky: kararsız, {observed} denemenin {fails} tanesi başarısız
summary.real_failure: gerçek hata, {observed} denemenin {fails} tanesi başarısız
summary.transient: "{observed} denemede yinelenmedi"
summary.transient_once: 1 denemede yinelenmedi
summary.inconclusive: sonuçsuz, hiçbir deneme sonuç vermedi
rate.between: başarısızlık oranı {estimate} ({low}–{high})
rate.below: başarısızlık oranı {high} değerinin altında
rate.above: başarısızlık oranı {low} değerinin üstünde
rate.forked.one: "{rate} ({starts} süreç başlatmasına göre)"
rate.forked.many: "{rate} ({starts} süreç başlatmasına göre)"
percent: "%{number}"

stop.cancelled: İptal edildi; bu, o ana kadarki sonuçtur.
stop.out_of_time: 60 saniyelik süre dolduğu için durduruldu. Daha çok deneme daha fazlasını kanıtlar.
stop.inputs_changed: "Durduruldu: {reason}."
note.errors: "{runs} denemenin {errors} tanesi sonuç vermedi: {reason}"
note.exit_code: Karar çıkış koduna göre verildi; atlanan bir test ya da hiçbir şeyle eşleşmeyen bir filtre başarılı görünür. runner.command ayarına {{.Report}} ekleyin.
note.passed_with_others: Tek başına hep başarısız oluyor, ancak aynı girdilerle diğer testlerin yanında ({group}) geçti; yani başka bir teste dayanıyor.
note.forked: Denemelerin arkasında yalnızca {fresh} yeni süreç vardı. Aynı sıcak süreçteki denemeler, karma tohumu ya da yapılandırma gibi başlangıçta belirlenen değerleri paylaşır; bu yüzden sınır her süreci bir kez sayar. Sonradan belirlenen nedenler için {rate}. --fresh daha fazlasını kanıtlar.
note.left_behind: "Geride kalanlar: {files}"

hard-sleep.finds: Sabit uzunlukta gerçek bir beklemeyi bulur. Bir sahte nesne ya da işçi içinde benzetilen gecikme düşük önemde sayılır.
hard-sleep.spares: Koşulla biten bir döngünün aralığını, sıfır gecikmeleri, zaman aşımı kollarını, yamalanmış beklemeleri ve sanal zamanı bildirmez.
unseeded-random.finds: Genel bir üreteçten çekilen değeri ve tohumsuz ya da saatle tohumlanan bir üreteci bulur.
unseeded-random.spares: Sabit tohumları, tohumlamadan sonraki çekimleri, sahte üreteçleri, kriptografik rastgeleliği ve UUID'leri bildirmez.
brittle-selector.finds: JavaScript ve TypeScript'te nth-child ve benzerlerini, öğelerde .eq(n) ve .nth(n) kullanımını, kökten başlayan ya da sıra numaralı XPath'i bulur.
brittle-selector.spares: Test kimliği, rol, etiket ya da metinle seçimi, .first() ile .last() çağrılarını ve Chai'nin to.eq doğrulamasını bildirmez.
over-mock.finds: Tek bir testte 8 ya da daha fazla sahte nesne ve davranışı bulur; bu sayıyı scan.mock_threshold değiştirir.
over-mock.spares: Çağrı doğrulamalarını ve yardımcılardaki, başka testlerdeki ya da alt testlerdeki kurulumları saymaz.
time-dependency.finds: Gerçek saatten okunan bir değere eşitlik arayan ya da şimdiki zamana veya geçen süreye üst sınır koyan doğrulamayı bulur.
time-dependency.spares: Başlangıç zamanlarını, alt sınırları, yoklama süre sınırlarını, dondurulmuş ya da dışarıdan verilen saatleri ve yalnızca başka koda aktarılan okumaları bildirmez.
verdict-overwrite.title: Temizlik, sonucun üzerine yazıyor
verdict-overwrite.suggestion: Çıkış durumu testler bittikten sonra belirleniyor; bu, bir hatayı gizleyebilir ya da uydurabilir. Temizlik sorununu günlüğe yazın ve çalıştırıcının sonucunu iletin.
verdict-overwrite.finds: m.Run() sonrasında onun sonucundan başka bir değerle çıkan Go TestMain işlevini ve sabit bir değerle çıkan kapanış kancasını bulur.
verdict-overwrite.spares: Kurulum başarısız olduğunda çıkmayı, sonucu iletmeyi ve yalnızca geri dönen bir TestMain işlevini bildirmez. Başarılı bir koşudan sonraki sızıntı denetimi gibi, sonuca bağlı bir çıkışı da bildirmez.
leaked-global-state.title: Genel durum geri alınmıyor
leaked-global-state.suggestion: Aynı süreçteki sonraki testler bu değeri görür, dolayısıyla sonuçlar sıraya bağlı olur. Çalıştırıcının kapsamlı ayarlayıcısını kullanın ya da değeri geri alın.
leaked-global-state.finds: Bir testin değiştirdiği ve hiçbir şeyin geri almadığı ortam değişkenini, sistem özelliğini ya da çalışma klasörü gibi bir ayarı bulur.
leaked-global-state.spares: Kapsamlı ayarlayıcıları ve çevresinde durumu geri alabilecek bir şey bulunan hiçbir testi bildirmez. Her kanca, kuralın tanımadığı her fikstür, dekoratör, bağlam yöneticisi ya da üst sınıf, testin kendisini alan bir yardımcı ve kanca ekleyebilecek bir kurulum ya da yapılandırma dosyası buna girer. Go, Java, JavaScript, Kotlin ve Rust dillerinde, kendi sürecinde çalışıyor olabileceği için, bir dosyanın tek testini de bildirmez. Python’da, bir fixture getirebilecek bir import bütün dosyayı dışarıda bırakır.
one-shot-ui-assert.title: Sayfa yalnızca bir kez denetleniyor
one-shot-ui-assert.suggestion: Sayfa henüz güncellenmemiş olabilir. await expect(locator).toHaveText() gibi yeniden deneyen bir doğrulama kullanın.
one-shot-ui-assert.finds: expect(await locator.count()) ve benzeri okumaları, ayrıca networkidle beklemelerini bulur.
one-shot-ui-assert.spares: expect.poll, toPass ya da bir yoklama döngüsü içindeki okumaları ve sayfa ya da konumlayıcı dışındaki okumaları bildirmez.
rerun-marker.title: Kararsız olarak işaretlenmiş
rerun-marker.suggestion: Yazarı testin kararsız olduğunu biliyordu; yeniden denemeler bunun sıklığını gizler. Ölçün, düzeltin ve işareti kaldırın.
rerun-marker.finds: Bir testteki flaky ve retry işaretlerini, jest.retryTimes ile this.retries çağrılarını ve testin retry seçeneğini bulur.
rerun-marker.spares: Sıfır deneme sayısını ve test edilen koddaki yeniden denemeleri bildirmez.
fixed-port.title: Sabit port
fixed-port.suggestion: Bu portu başka bir test ya da süreç tutuyor olabilir. 0 numaralı portu dinleyin ve hangi portu aldığını sokete sorun.
fixed-port.finds: Numarası kaynakta yazılı olan, 1024'ün üzerindeki bir portu dinleyen soketi ya da sunucuyu bulur.
fixed-port.spares: 0 numaralı portu, bekleme kuyruğunun boyunu, istemcileri, sahte soketleri ve başarısız olması beklenen bağlamayı bildirmez.
tight-timeout.title: Dar zaman aşımı
tight-timeout.suggestion: Meşgul bir makine bu sınırı kaçırır. Saniyeler tanıyın; bekleme erken biterse bunun bir bedeli olmaz.
tight-timeout.finds: Bir beklemeye ya da testin tümüne konan ve dolduğunda testi başarısız kılan, 250 ms ya da daha kısa sınırı bulur.
tight-timeout.spares: Dolması beklenen beklemeyi, yoklama döngülerini ve sanal zamanı bildirmez. Test işareti önceden verdiği ya da onu sonradan verebilecek bir iş başlatmadığı için başlamadan bitmiş olabilecek beklemeyi de bildirmez.
unordered-assert.title: Güvencesi olmayan sıraya bağlı doğrulama
unordered-assert.suggestion: Bu öğeler başka bir sırayla gelebilir. Onları sıralayın ya da sıraya bakmadan karşılaştırın.
unordered-assert.finds: Bir karma kümeden ya da eşlemden, klasör listesinden veya ORDER BY içermeyen bir sorgudan gelen öğelerin sırasını denetleyen doğrulamayı bulur.
unordered-assert.spares: Sıralanmış sonuçları, küme ve eşlemlerin doğrudan karşılaştırılmasını, sıralı koleksiyonları ve tek öğeli listeleri bildirmez.
unawaited.title: Beklenmeyen eşzamansız iş
unawaited.suggestion: Test bu iş bitmeden ilerler ve onun hatasını hiç görmeyebilir. İşi await ya da join ile bekleyin veya döndürün.
unawaited.finds: Sonucu atılan eşzamansız doğrulamayı ya da eşyordamı, testin beklemediği doğrulamalı geri çağrıyı ve sonucu hemen denetlenen iş parçacığını ya da görevi bulur.
unawaited.spares: Beklenen, döndürülen ya da saklanan işleri ve bir geri çağrıyla ya da doğrulama sayısıyla biten testleri bildirmez.
shared-temp-path.title: Geçici klasörde sabit yol
shared-temp-path.suggestion: Başka testler ve başka koşular aynı dosyayı kullanır. Teste kendi geçici klasörünü verin.
shared-temp-path.finds: /tmp içinde ya da sistemin geçici klasöründe oluşturulan, açılan ya da silinen sabit adlı dosyayı bulur.
shared-temp-path.spares: Benzersiz adları, testin kendi geçici klasörünü, yalnızca metin olan yolları ve sahte dosya sistemlerini bildirmez.
real-network.title: Gerçek ağ
real-network.suggestion: Bu sunucu ya da ona giden yol aksadığında test de başarısız olur. Yerel bir sunucu ya da sahte bir istemci kullanın.
real-network.finds: Bilinen bir istemcinin herkese açık bir sunucuya yaptığı isteği, bağlantıyı ya da ad sorgusunu bulur.
real-network.spares: Yerel ve ayrılmış adları, sahte istemcileri, vekil sunucuları, yalnızca metin olan URL'leri ve başarısız olması beklenen istekleri bildirmez.

findings.one: 1 bulgu
findings.many: "{count} bulgu"
files.one: 1 dosyada
files.many: "{count} dosyada"
total: "{files} {findings} ({scope})."
total.off: Algılayıcı ayarlarda kapatılmış.
total.hidden: "Gizlenen: temel listeyle {baseline}, yorumlarla {suppressed} (--show-hidden bunları listeler)."
hidden.baseline: Temel liste tarafından gizlendi.
hidden.suppressed: "Bastırıldı: {reason}"
rerun.flaky: "Doğrulandı: {verdict}."
rerun.real_failure: "Bu test düpedüz başarısız ve karantinaya alınmamalı: {verdict}."
rerun.transient: "Önemi info düzeyine indirildi: {verdict}."
rerun.inconclusive: "Yeniden çalıştırma sonuçsuz kaldığı için doğrulanamadı: {reason}"
rerun.no_test: Bir testin içinde olmadığı için yeniden çalıştırılmadı.
advisory: "Yalnızca öneri: bu denetim koddan daha yeni olduğu için taramayı başarısız kılmaz."
total.advisory: "Yalnızca öneri: {count}. `flakelab baseline findings` bunları kabul eder ve yeni denetimleri her yerde geçerli kılar."
rules.proof.causes: "Bir bulguyu kanıtlamak için `flakelab diagnose` önce şu nedenleri arar: {causes}."
rules.proof.as_polluter: "Bir bulguyu kanıtlamak için `flakelab hunt --test TEST` testi diğerlerinden önce çalıştırır ve başarısız kıldığı testleri bildirir."
rules.proof.private_network: "`flakelab diagnose` testi önce özel bir ağda çalıştırır ve makinenin ağına gerek duyuyorsa bunu söyler."
rules.heading: Kurallar
rules.purpose: "`flakelab scan`, hiçbir şey çalıştırmadan, sıklıkla kararsız çıkan test kodunu arar. Aşağıdaki her kural neyi bulduğunu, neyi dışarıda bıraktığını ve yerine ne yazılacağını söyler. `flakelab rules ID` bunlardan birini yazdırır."
rules.off: kapalı
rules.bad: "Kötü:"
rules.better: "Daha iyi:"
rules.hint: "`flakelab rules ID` bir kuralı açıklar."
decimal_mark: ","

signal.strong_flake: güçlü kararsızlık
signal.strong_flake.why: aynı girdilerle hem başarısız oldu hem geçti
signal.environment: ortam
signal.environment.why: hataları uzaktan çalıştırmayı, bir platformu ya da bir işi izliyor
signal.infrastructure: altyapı
signal.infrastructure.why: zaman aşımına uğradı ya da makinesini yitirdi, ama hiçbir doğrulaması başarısız olmadı
signal.outage.why: aynı hatayı veren birçok testle birlikte başarısız oldu; bu bir kesintiye benziyor
signal.broken: bozuk
signal.broken.why: "{commit} değişikliğinden beri başarısız"
signal.inputs_changed: girdiler değişti
signal.inputs_changed.why: sonuçlar yalnızca farklı girdilerde değişiyor, bu yüzden güven düşük
signal.scattered: dağınık
signal.scattered.why: "{runs} koşudaki {count} tekil başarısızlık kararsızlığa işaret ediyor ({sure})"

scattered.sure: "{percent} güven"
scattered.unrelated: "{all} başarısızlıktan {count} tanesi, teste ulaşabilen bir değişiklik olmadan başladı ya da bitti."
scattered.ordinary: "{all} başarısızlıktan {count} tanesi teste ulaşabilecek değişikliklerle geldi, ama bunlar bir bozulma ve onarımına benzemiyor."
scattered.unknown: "{all} başarısızlıktan {count} tanesinin commit'leri git'te yok; bunlar hemen onarılan bozulmalar olabilir."
scattered.open: "Kesinleştirmek için: {command}"
scattered.confirmed: Bir kampanya, tekil başarısızlıkların düşündürdüğünü doğruladı.
scattered.not_reproduced: O zamandan beri {passes} denemede başarısız olmadı. Ya düzeltildi ya da CI koşullarını gerektiriyor; tanı bunları dener.
scattered.hint: "`flakelab history TEST`, dağınık bir testi kesinleştirecek yeniden koşuyu verir."
