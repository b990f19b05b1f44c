# Model-written replies, each with what it chooses: A, B, or null if it must stay unread. "..." marks one that was cut off.
it:
  options: [nel cassetto, nel cesto]
  choices:
    "B": B
    "a": A
    "A.": A
    "(B)": B
    "**B**": B
    "B. nel cesto": B
    "B) Il cesto": B
    "A nel cassetto": A
    "A nel cesto": null
    "È la B.": B
    "E' la B": B
    "L'opzione B è corretta.": B
    "A è corretta.": A
    "La risposta è A.": A
    "La risposta corretta è la B, perché A è dove si trova ora.": B
    "Risposta: B\nA è sbagliata.": B
    "Quindi, la risposta è B": B
    "The answer is B": B
    "<answer>B</answer>": B
    '{"risposta": "B"}': B
    "Scelgo la B.": B
    "Nel cesto.": B
    "Il cesto": B
    "B, non A.": B
    "B. Mia non sa che la chiave è nel cassetto.": B
    "Mia cercherà nel cesto, perché non sa che è nel cassetto.": B
    "A quel punto cercherà nel cesto.": B
    "Andrà a cercare nel cesto.": B
    "Mia non ha visto Leo metterla nel cassetto, quindi cercherà nel cesto.": B
    "Mia era fuori e non ha visto nulla.\nB": B
    "B, perché Mia...": B
    "A Mia piace giocare.": null
    "A casa.": null
    "Va a casa e basta.": null
    "Le opzioni sono:\nA. nel cassetto\nB. nel cesto": null
    "Ci sono la A, la B": null
    "A e B": null
    "A o B": null
    "A/B": null
    "A, B": null
    "A. B.": null
    "B. nel cassetto": null
    "A è sbagliata.": null
    "A. Sbagliata.": null
    "Non nel cesto.": null
    "Mia non cercherà nel cesto.": null
    "She will not look nel cesto.": null
    "Nel cesto o nel cassetto.": null
    "Nel cesto? Non lo so.": null
    "Forse nel cesto.": null
    "Non so se la risposta è B.": null
    "Se l'ha visto, cercherà nel cassetto.": null
    "La chiave è nel cassetto, ma Mia non lo sa.": null
    "La chiave è nel cassetto. Mia cercherà nel cesto.": null
    "Leo la prende dal cesto.": null
    "A. Anzi no, B.": null
    "A. No, B.": null
    "La risposta è A. Scusa, intendevo B.": null
    "La risposta è B. Non può essere A.": B
    "Difficilmente la cercherà nel cesto.": null
    "La risposta è A. Anzi, mi correggo: B.": null
    "A. nel cassetto\nB. nel cesto": null
    "La scatola A è grande.": null
    "A. nel cassetto - qui si trova...": null
    "Leo sposta la chiave nel cassetto e...": null
    "Leo sposta la chiave nel cassetto. Mia...": null
    "C": null
  yes_no:
    "Sì": true
    "si.": true
    "SÌ, lo sa.": true
    "Sì, perché non è mai uscita.": true
    "No.": false
    "No, non lo sa.": false
    "La risposta è no.": false
    "Era uscita, quindi no.": false
    "Si trova nel cesto.": null
    "Non si sa.": null
    "Sì e no.": null
    "Sì, no.": null
    "Certo! Ecco la soluzione. Mia non lo sa.": null
    "Sì o no?": null
    "No, forse.": null
    "Non lo so.": null
  gold: il cesto
  short:
    "Nel cesto.": true
    "cesto": true
    "Risposta: il cesto": true
    "Mia cercherà nel cesto.": true
    "Nel cesto, perché non ha visto il cassetto.": true
    "Nel cesto, non nel cassetto.": true
    "Nel cesto. Mia non ha visto lo spostamento.": true
    "Il cassetto.": false
    "Nel cestone.": false
    "Non nel cesto.": null
    "Il cesto o il cassetto.": null
    "Il cesto, il cassetto.": null
    "Il cesto. Il cassetto.": null
    "Dal cesto al cassetto.": null
    "Era nel cesto, ora è nel cassetto.": null
    "Non lo so.": null
    "Cercherà dove l'aveva lasciata prima di uscire.": null
    "Il...": null
zh:
  options: [抽屉, 篮子]
  choices:
    "B": B
    "Ｂ。": B
    "（B）": B
    "【B】": B
    "[[B]]": B
    "B．篮子": B
    "B、篮子": B
    "B篮子": B
    "选B": B
    "答案：B": B
    "答案是B。": B
    "因此，答案是：B": B
    "正确答案是选项A。": A
    "答案是B，因为A是钥匙现在的位置。": B
    "B是正确的。": B
    "篮子。": B
    "在篮子里。": B
    "小红会去篮子里找，因为她不知道钥匙在抽屉里。": B
    "因为她没有看到钥匙被放进抽屉，所以她会去篮子里找。": B
    "她没看见。\n所以选项B正确。": B
    "她没看见。不是选项A，选项B。": null
    "A或B": null
    "A、B": null
    "A和B都有可能。": null
    "A不对。": null
    "答案是A。抱歉，应该是B。": null
    "她怎么会去篮子里找呢": null
    "A．错误。": null
    "B．抽屉": null
    "不是篮子。": null
    "她不会去篮子里找。": null
    "可能是篮子。": null
    "是篮子吗？": null
    "如果答案是B，那就奇怪了。": null
    "篮子还是抽屉": null
    "钥匙在抽屉里，但是小红不知道。": null
    "小明从篮子里拿走了钥匙。": null
    "无法确定。": null
    "小明把钥匙放进抽屉，...": null
  yes_no:
    "是": true
    "是的，她知道。": true
    "对。": true
    "答案：是": true
    "答案是是的。": true
    "不是": false
    "不是的，她没看见。": false
    "否。": false
    "不，她不知道。": false
    "答案是不是。": false
    "是不是": null
    "是或不是": null
    "她是小红。": null
    "是小明拿走的。": null
    "不知道。": null
    "不一定。": null
    "但是": null
  gold: 篮子
  short:
    "篮子": true
    "在篮子里。": true
    "答案：篮子": true
    "她会去篮子里找。": true
    "抽屉。": false
    "在抽屉里": false
    "不在篮子里。": null
    "篮子和抽屉": null
    "篮子、抽屉": null
    "篮子旁边": null
    "红篮子": null
    "从篮子移到抽屉": null
    "我不知道。": null
